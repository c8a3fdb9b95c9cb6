from benchmarks.stand_in_llm import stand_in
from tests import corpus
from tests.commands import invoke


def test_simulate_keeps_to_its_budget_and_goes_on_without_an_answer(brief_preset_file, tmp_path, monkeypatch):
    documents = corpus.many(14)
    pool, test = (
        corpus.write_jsonl(tmp_path / name, part) for name, part in (("a", documents[:8]), ("b", documents[8:]))
    )
    flags = "--preset", brief_preset_file, "--rounds", 1, "--step", 2, "--json", "--llm", "m", "--budget", 6
    with stand_in(lambda _: "No.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        told = invoke("simulate", pool, "--test", test, *flags, env={"COLUMNS": "200"}).stderr
    assert len(server.requests) == 6
    assert told.count("3 of the passages went without the LLM: the LLM did not") == told.count("is spent") == 2

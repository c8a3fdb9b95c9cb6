import shutil
from itertools import product

import pytest

from demo.project import unmark
from pyramid_ner import model
from pyramid_ner.backend.projects.imported_model import import_model
from pyramid_ner.model import presets
from pyramid_ner.model.encoders.choice import choose_preset
from pyramid_ner.model.learning.promotion import Verdict
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.runtime.tagger import Tagger
from pyramid_ner.model.training import train
from pyramid_ner.workers import rounds
from pyramid_ner.workers.jobs import review
from tests import corpus, messages
from tests.commands import invoke
from tests.encoders import make_encoder

PLACES, PARTICLES = ["서울", "부산", "대구", "인천"], ["에", "에서", "까지"]
KOREAN = [unmark(f"우리는 어제 {{P {place}}}{particle} 왔다") for place, particle in product(PLACES, PARTICLES)]
GERMAN = [f"Gestern sind wir mit {count} Kindern nach Köln geflogen." for count in range(100)]
IN_GERMAN = [unmark(text.replace("Köln", "{P Köln}")) for text in GERMAN[:40]]
ENGLISH = [f"The phosphorylation of {count} kinases was inhibited by it." for count in range(100)]
DATELINES = ["RIO DE JANEIRO 1996-08-22", "RIO DE JANEIRO 1996-08-23"]
QUERIES = [
    f"{what} {where}" for what in ("vuelos a", "hotel en", "trabajo en") for where in ("Madrid", "Sevilla", "Vigo")
]
CHOSEN = 'The preset "multilingual" was chosen, as 100% of the text is clearly not in English (mostly "ko")'


@pytest.fixture(scope="module")
def other_encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("multilingual"), "bytes")


@pytest.fixture
def built_in(monkeypatch, tmp_path, preset, other_encoder):
    """The built-in presets, with tiny encoders. Calling it gives `multilingual` another."""
    real = presets.presets_in()
    (default := tmp_path / "default.toml").write_text(
        "".join(f"{key} = {str(value).lower() if isinstance(value, bool) else repr(value)}\n" for key, value in preset)
    )

    def use(encoder):
        (tmp_path / "multilingual.toml").write_text(f'encoders = ["{encoder}"]')

    use(other_encoder)
    tiny = real | {"default": default, "multilingual": tmp_path / "multilingual.toml"}
    monkeypatch.setattr(presets, "presets_in", lambda: tiny)
    return use


def encoder_in_service(backend):
    number = int(backend.status()["model_version"][1:])
    return Tagger.load(backend.settings.version_dir(messages.key(), number), "cpu").preset.encoders


def findings(backend):
    return " ".join(backend.http.post("/api/diagnosis").json["findings"])


def test_korean_project_gets_the_multilingual_encoder_and_spans_before_particles(built_in, make_backend, other_encoder):
    backend = make_backend(preset=None)
    backend.annotate(KOREAN)
    backend.train()
    assert encoder_in_service(backend) == [str(other_encoder)]
    assert CHOSEN in backend.status()["versions"][0]["reason"] and "English" not in findings(backend)
    (prediction,) = backend.predict(["우리는 어제 부산에는 왔다"])  # with an ending that the memory does not know
    assert [each["value"]["text"] for each in prediction["result"]] == ["부산"]


def test_english_project_moves_over_when_another_language_is_annotated(
    built_in, make_backend, preset, other_encoder, briefly
):
    backend = make_backend(preset=None)
    backend.annotate(corpus.documents())
    backend.train()
    assert encoder_in_service(backend) == preset.encoders
    assert 'The preset "default" was chosen' in backend.status()["versions"][0]["reason"]
    assert "preset" not in " ".join(backend.status()["messages"])
    backend.annotate(IN_GERMAN, first=1000)
    backend.train()
    assert encoder_in_service(backend) == [str(other_encoder)]


def test_project_goes_on_in_english_until_the_multilingual_encoder_can_be_had(
    built_in, make_backend, preset, other_encoder, tmp_path, briefly, clock
):
    built_in(late := tmp_path / "late")
    backend = make_backend(preset=None)
    backend.annotate(KOREAN)
    backend.train()
    assert encoder_in_service(backend) == preset.encoders
    for told in (" ".join(backend.status()["messages"]), findings(backend)):
        assert '"default" is used' in told and '"multilingual" can be had' in told and f"{late} does not exist" in told
    shutil.copytree(other_encoder, late)
    assert choose_preset(None, GERMAN, "cpu").is_unfit  # not each training waits for another try
    clock(3600)
    backend.train()
    assert encoder_in_service(backend) == [str(late)] and CHOSEN in backend.status()["versions"][0]["reason"]


def test_project_goes_on_learning_with_its_encoder_if_the_other_is_rejected(
    built_in, make_backend, preset, other_encoder, briefly, monkeypatch
):
    def assess(candidate, *rest):
        is_worse = candidate.tagger.preset.encoders == worse
        return real(candidate, *rest)._replace(verdict=Verdict("rejected" if is_worse else "promoted", "as it is"))

    def train_with(documents, first):
        backend.annotate(documents, first=first)
        backend.train()
        return backend.status()["versions"][0]["decision"], encoder_in_service(backend)

    real, worse, english, backend = rounds.assess, [str(other_encoder)], corpus.many(36), make_backend(preset=None)
    monkeypatch.setattr(rounds, "assess", assess)
    assert train_with(english[:16], 1) == ("promoted", preset.encoders)
    assert train_with(IN_GERMAN[:20], 100) == ("rejected", preset.encoders)
    assert train_with(english[16:18], 200) == ("promoted", preset.encoders)
    worse = None
    assert train_with(english[18:20], 300) == ("promoted", preset.encoders)
    assert train_with(english[20:], 400) == ("promoted", [str(other_encoder)])


def test_review_and_doctor_use_the_encoder_of_an_imported_model(
    built_in, make_backend, preset, tmp_path, briefly, monkeypatch
):
    own = preset.model_copy(update={"encoders": [str(make_encoder(tmp_path / "korean", "bytes", seed=3))]})
    train(KOREAN, own, device="cpu").tagger.save(tmp_path / "given")
    built_in(tmp_path / "absent")
    backend, used, real = make_backend(preset=None, jobs="sync,train,review"), [], review.cross_validate
    monkeypatch.setattr(review, "cross_validate", lambda *given: used.append(given[1]) or real(*given))
    backend.set_options(review_annotations=True)
    import_model(backend.settings, backend.database, messages.key(), tmp_path / "given")
    backend.annotate(IN_GERMAN)
    backend.train()
    assert set(map(str, used)) == {str(own)} and "English" not in findings(backend)


def test_train_says_which_preset_it_chose_and_keeps_one_that_is_named(built_in, tmp_path, other_encoder, briefly):
    file = corpus.write_jsonl(tmp_path / "train.jsonl", KOREAN)
    assert CHOSEN in invoke("train", file, "--out", tmp_path / "chosen").stderr
    assert Tagger.load(tmp_path / "chosen").preset.encoders == [str(other_encoder)]
    assert "knows only English" in invoke("train", file, "--out", tmp_path / "named", "--preset", "default").stderr
    assert Tagger.load(tmp_path / "named").preset == load_preset("default")
    assert (
        "knows only English" in invoke("train", file, "--out", tmp_path / "more", "--from", tmp_path / "named").stderr
    )


def test_train_in_python_chooses_too(built_in, other_encoder, briefly):
    assert model.train(KOREAN, device="cpu").preset.encoders == [str(other_encoder)]
    with pytest.warns(UserWarning, match="knows only English"):
        model.train(KOREAN, "default", device="cpu")


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        pytest.param(GERMAN, "multilingual", id="German"),
        pytest.param(["Вчера мы прилетели в Москву."], "multilingual", id="Russian"),
        pytest.param(["我们昨天去了北京。", "他在上海工作。"], "multilingual", id="Chinese"),
        pytest.param(["Jučer smo stigli u Zagreb vlakom."], "multilingual", id="a language with close neighbours"),
        pytest.param(ENGLISH[:80] + GERMAN[:20], "multilingual", id="English and German"),
        pytest.param([" ".join(ENGLISH + GERMAN[:40])], "multilingual", id="German at the end of a long text"),
        pytest.param(QUERIES, "multilingual", id="Spanish queries"),
        pytest.param(ENGLISH + GERMAN[:2], "default", id="a stray German text"),
        pytest.param(ENGLISH[:4] + GERMAN[:1], "default", id="too few texts to go by"),
        pytest.param([*ENGLISH[:6], *DATELINES], "default", id="datelines in a small project"),
        pytest.param(ENGLISH, "default", id="English jargon"),
        pytest.param(["Ibuprofen 200mg", "IL-2", "Zoë Müller", "SKU 88-1234", "lol u ok"], "default", id="names"),
        pytest.param(["", " ", "12 \ud800"], "default", id="no words"),
        pytest.param([], "default", id="no texts"),
    ],
)
def test_preset_is_chosen_by_the_language(built_in, texts, name):
    assert choose_preset(None, texts, "cpu").preset == load_preset(name)


def test_project_near_the_limit_keeps_the_encoder_that_it_has(built_in):
    for in_use in map(load_preset, ("default", "multilingual")):
        assert choose_preset(None, ENGLISH + GERMAN[:9], "cpu", in_use).preset == in_use
        assert choose_preset(None, ENGLISH, "cpu", in_use).preset == load_preset("default")


def test_users_own_encoder_is_not_doubted(preset):
    assert choose_preset(preset, GERMAN, "cpu") == (preset, "", False)

"""Runs benchmarks.accuracy with q.cpp in the place of Pyramid.forward while training. The shipped network scores test."""
import ctypes as c, sys, time, random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np, torch
from pyramid_ner.model import run
from pyramid_ner.model.network import Pyramid, dropout
from pyramid_ner.model.network.words import _ends, _CHARACTERS

lib = c.CDLL(str(Path(__file__).with_name("q.so")))
P, I = c.c_void_p, c.c_int
lib.make.restype, lib.make.argtypes = P, [c.c_uint64, I]
lib.param.argtypes = [P, c.c_char_p, P, P, I, I]
lib.forward.argtypes = [P, I, I, c.c_float, c.c_float, I, P, P, P, I, P, P, P]
lib.backward.argtypes, lib.end.argtypes = [P, P], [P]
shipped, lanes = Pyramid.forward, ThreadPoolExecutor(2)

def start(network, vectors, words, lengths, grads=None):
    seed = int(torch.randint(2**62, (), generator=dropout._GENERATOR.get())) if network.training else 0
    net = lib.make(seed, network.training)
    for i, (name, w) in enumerate(network.named):
        lib.param(net, name, w.data_ptr(), grads[i].data_ptr() if grads else None, len(w), w.numel() // len(w))
    rows = {word: row for row, word in enumerate(dict.fromkeys(words))}
    spellings = [*map(_ends, rows)]
    chars = np.frombuffer("".join(spellings).encode("utf-32-le"), np.int32) % _CHARACTERS
    lens, word, wlens = (np.array(x, np.int32) for x in (lengths, [rows[w] for w in words], [*map(len, spellings)]))
    vectors, preset = vectors.float().contiguous(), network.preset
    logits = torch.zeros(len(words), 16, network.classify.out_features)
    lib.forward(net, ["attention", "basic", "full"].index(preset.decoder), preset.attention_relu, preset.dropout, preset.token_dropout,
        len(lens), lens.ctypes.data, vectors.data_ptr(), word.ctypes.data, len(wlens), wlens.ctypes.data, chars.ctypes.data, logits.data_ptr())
    return net, logits

class Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx, network, vectors, words, lengths, *weights):
        ctx.grads = [torch.zeros_like(w) for w in weights]
        ctx.net, logits = start(network, vectors, words, lengths, ctx.grads)
        return logits
    @staticmethod
    def backward(ctx, d):
        d = d.contiguous()
        lib.backward(ctx.net, d.data_ptr()); lib.end(ctx.net)
        return None, None, None, None, *ctx.grads

def forward(self, vectors, words, lengths):
    if torch.is_grad_enabled():
        return Step.apply(self, vectors, words, lengths, *(w for _, w in self.named)), None
    def part(ends):
        a, b = ends
        i, j = sum(lengths[:a]), sum(lengths[:b])
        net, logits = start(self, vectors[i:j], words[i:j], lengths[a:b]); lib.end(net)
        return logits
    cuts = sorted({len(lengths) * k // 4 for k in range(5)})
    return torch.cat([*lanes.map(part, zip(cuts, cuts[1:]))]), None

def prepare(tagger):
    tagger.network.preset = tagger.preset
    tagger.network.named = [(n.encode(), w) for n, w in tagger.network.named_parameters()]

def compare(tagger, batch):
    """The largest relative error of any weight's gradient, without dropout."""
    from pyramid_ner.model.loss import loss
    tagger.network.eval(); found = []
    for Pyramid.forward in (shipped, forward):
        found.append(torch.autograd.grad(loss(tagger, batch), list(tagger.network.parameters())))
    return max((float((a - b).norm() / a.norm()), n) for (n, _), a, b in zip(tagger.network.named, *found))

if __name__ == "__main__":
    lib.precision(2)
    finish, check, set_ = run.Run.finish, run.Run._check, run.Gradients.set
    def keep(self, batch):
        run.Run.batch = batch; set_(self, batch)
    def quick_finish(self, score, progress):
        prepare(self._tagger); Pyramid.forward = forward; self.at = time.time(); torch.set_num_threads(1)
        finish(self, score, lambda *_: None)
        print("passes", len(self.scores), "best", max(self.scores), "error", compare(self._tagger, self.batch), flush=True)
        Pyramid.forward = shipped; torch.set_num_threads(2)
        print("dev with the shipped network", score(), flush=True)
    def logged(self, score):
        t = time.time(); check(self, score)
        print(len(self.scores), f"{self.scores[-1]:.4f} best {max(self.scores):.4f} since {self._checks_since_best()} {t - self.at:.1f}+{time.time() - t:.1f}s",
              compare(self._tagger, self.batch) if len(self.scores) % 25 == 1 else "", flush=True)
        self.at = time.time()
    init = run.Gradients.__init__
    def two(self, tagger):
        init(self, tagger); self._max_workers = 2
    run.Run.finish, run.Run._check, run.Gradients.set, run.Gradients.__init__ = quick_finish, logged, keep, two
    from benchmarks.accuracy import main
    main()

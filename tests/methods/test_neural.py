"""The heads that torch trains."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import beta
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity

import hashlab as hl
from hashlab._runtime import extras
from hashlab._runtime.fingerprints import identity
from hashlab.lab.views.controls import method_chips
from hashlab.methods import neural

HEADS = [hl.CSQ, hl.OrthoHash, hl.GreedyHash, hl.BiHalf, hl.SDC]


@pytest.fixture
def batch(rng):
    """A head's output, its input, and labels of which some items have two."""
    y = np.eye(5)[np.arange(12) % 5]
    y[:3, 4] = 1
    return rng.normal(size=(12, 8)), rng.normal(size=(12, 6)), y


def loss_and_gradient(torch, model, batch):
    model.prepare(5, np.random.default_rng(0))
    h, x, y = map(torch.tensor, batch)
    (loss := model.loss(h.requires_grad_(), x, y)).backward()
    return loss.item(), h.grad.numpy()


def across_halves(a):
    return cosine_similarity(a[:6], a[6:]).diagonal()


def slope(function, at):
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([function(at + s) - function(at - s) for s in steps], at.shape) / 2e-6


def test_csq_loss(torch, batch):
    h, _, y = batch
    loss, _ = loss_and_gradient(torch, model := hl.CSQ(8, quantization=0.05), batch)
    sums = y @ model.centers_
    assert (sums == 0).any()
    t, p = np.where(sums, sums, model.tie_breaks_) > 0, (np.tanh(h) + 1) / 2
    entropy = -np.log(np.where(t, p, 1 - p))
    assert loss == pytest.approx((entropy + 0.05 * (abs(np.tanh(h)) - 1) ** 2).mean())


def test_orthohash_loss(torch, batch):
    h, _, y = batch
    loss, _ = loss_and_gradient(torch, model := hl.OrthoHash(8), batch)
    logs = log_softmax(8 * (cosine_similarity(h, model.centers_) - 0.2 * y), axis=1)
    assert loss == pytest.approx(-(y / y.sum(axis=1, keepdims=True) * logs).sum() / 12)


@pytest.mark.parametrize("pairs", ["halves", "all"])
def test_greedyhash_hands_the_bits_gradient_on(torch, batch, pairs):
    h, x, _ = batch

    def cosines(a):
        return cosine_similarity(a)[np.triu_indices(12, 1)] if pairs == "all" else across_halves(a)

    expected = slope(lambda b: ((cosines(b) - cosines(x)) ** 2).mean(), np.sign(h))
    expected += slope(lambda h: 0.1 * (abs(abs(h) - 1) ** 3).mean(), h)
    _, gradient = loss_and_gradient(torch, hl.GreedyHash(8, pairs=pairs), batch)
    assert gradient == pytest.approx(expected, abs=1e-7)


def test_bi_half_has_the_papers_backward_pass(torch, batch):
    h, x, _ = batch
    bits = np.where(h.argsort(axis=0).argsort(axis=0) >= 6, 1.0, -1.0)
    by_bits = slope(lambda b: ((across_halves(b) - across_halves(x)) ** 2).mean(), bits)
    _, gradient = loss_and_gradient(torch, hl.BiHalf(8), batch)
    assert gradient == pytest.approx(by_bits + 6 * (h - bits) / h.size, abs=1e-7)


def test_sdc_loss(torch, batch):
    h, x, _ = batch
    targets = 2 * beta(5, 5).ppf((2 * np.arange(1, 7) - 1) / 12) - 1
    calibration = abs(across_halves(h)[across_halves(x).argsort()] - targets).mean()
    expected = calibration + 1 - cosine_similarity(h, np.sign(h)).diagonal().mean()
    assert loss_and_gradient(torch, hl.SDC(8), batch)[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", HEADS)
def test_a_loss_stays_on_its_batchs_device(torch, kind, batch):
    """Tensors on torch's "meta" device refuse to mix with the CPU's, as a GPU's do."""
    (model := kind(8)).prepare(5, np.random.default_rng(0))
    assert model.loss(*(torch.tensor(a, device="meta") for a in batch)).is_meta


@pytest.mark.parametrize("kind", HEADS)
@pytest.mark.parametrize("as_published", [False, True])
def test_the_arrays_give_what_the_trained_head_gives(torch, kind, as_published, blobs, monkeypatch):
    (X, y), heads, keep = blobs, [], neural.as_layers
    monkeypatch.setattr(neural, "as_layers", lambda *given: heads.append(given[0]) or keep(*given))
    settings = (kind.authors if as_published else {}) | {"n_epochs": 3, "device": "cpu"}
    model = kind(8, **settings).fit(X + 5, y)
    given = X + 5 if as_published else (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).mean())
    expected = heads[0].eval()(torch.tensor(given, dtype=torch.float32)).detach().numpy()
    assert model.project(X + 5) == pytest.approx(expected, abs=1e-4)
    assert len(model.loss_curve_) == 3 * max(1, 240 // model.batch_size)


@pytest.mark.parametrize("optimizer", ["adam", "sgd", "rmsprop"])
def test_the_loop_equals_a_plain_one_with_torchs_schedule(torch, optimizer, blobs):
    class Pull(hl.NeuralHasher):
        def loss(self, h, x, y):
            return (h - x[:, :2]).square().mean()

    settings = {"optimizer": optimizer, "rescale": False, "weight_decay": 0.1, "batch_size": 240}
    model = Pull(2, n_epochs=7, decay_every=3, decay=0.5, device="cpu", random_state=0, **settings)
    (start,) = clone(model).set_params(learning_rate=1e-30).fit(blobs[0]).layers_
    model, X = model.fit(blobs[0]), torch.tensor(blobs[0], dtype=torch.float32)
    weights = torch.tensor(start[0] / model.scale_, dtype=torch.float32)
    biases = torch.tensor(start[1] - model.mean_ @ weights.numpy(), dtype=torch.float32)
    kind = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD, "rmsprop": torch.optim.RMSprop}
    more = {"momentum": 0.9} if optimizer == "sgd" else {}
    parameters = [weights.requires_grad_(), biases.requires_grad_()]
    descent = kind[optimizer](parameters, 3e-3, weight_decay=0.1, **more)
    schedule, losses = torch.optim.lr_scheduler.StepLR(descent, 3, 0.5), []
    for _ in range(7):
        descent.zero_grad()
        (loss := model.loss(X @ weights + biases, X, None)).backward()
        descent.step(), schedule.step(), losses.append(loss.item())
    assert model.loss_curve_ == pytest.approx(losses, rel=1e-3)


@pytest.mark.parametrize("kind", [hl.GreedyHash, hl.BiHalf, hl.SDC])
def test_defaults_do_not_collapse_on_features_far_from_zero(torch, kind, digits):
    sides = [part.features * 1e3 + 1e5 for part in (digits.queries, digits.database)]
    model = kind(32, random_state=0).fit(sides[1])
    assert digits.evaluate(*(hl.encode(model, X) for X in sides)).map > 0.55
    assert abs(model.transform(sides[1]).mean(axis=0) - 0.5).max() < 0.25


def test_a_subclass_is_a_loss_with_parameters_of_its_own(torch, blobs):
    class Noisy(hl.NeuralHasher):
        min_steps = 5
        batch_norm = True
        noise: float = 0.1

        def loss(self, h, x, y):
            assert y is None
            return (h + self.noise * torch.randn_like(h)).square().mean()

    model = clone(Noisy(4, noise=2, n_epochs=2, random_state=0))
    assert (model.noise, model.batch_norm, model.min_steps) == (2, True, 5)
    assert identity(model) not in (None, identity(clone(model).set_params(noise=1)))
    state, n_threads = torch.get_rng_state(), torch.get_num_threads()
    with ThreadPoolExecutor(3) as pool, torch.no_grad():
        fits = [model.fit(*blobs), *pool.map(lambda _: clone(model).fit(*blobs), range(3))]
    assert len({fit.project(blobs[0]).tobytes() for fit in fits}) == 1
    assert (torch.get_rng_state() == state).all()
    assert torch.get_num_threads() == n_threads
    with pytest.raises(ValueError, match=r"min_steps .* got 0"):
        Noisy(min_steps=0).fit(blobs[0])


@pytest.mark.parametrize(
    ("loss", "message"),
    [(lambda h: h, "one number"), (lambda h: 1.0, "one number"), (lambda h: h.sqrt().sum(), "NaN")],
)
def test_a_faulty_loss_is_named(torch, loss, message, blobs):
    faulty = type("Faulty", (hl.NeuralHasher,), {"loss": lambda self, h, x, y: loss(h)})
    with pytest.raises((TypeError, ValueError), match=message):
        faulty(n_epochs=1).fit(blobs[0])


def test_an_error_in_a_loss_has_its_line(torch, blobs):
    forgetful = type("Forgetful", (hl.NeuralHasher,), {"loss": lambda self, h, x, y: y.T})
    line = forgetful.loss.__code__.co_firstlineno
    with pytest.raises(ValueError, match=f"Forgetful.loss, line {line}: .* supervised = True"):
        forgetful().fit(*blobs)


def test_a_saved_head_encodes_without_torch(torch, blobs, tmp_path):
    model = hl.SDC(16, n_epochs=2, activation="gelu").fit(blobs[0])
    hl.save(model, tmp_path / "head")
    np.savez(tmp_path / "rows", X=blobs[0], codes=hl.encode(model, blobs[0]))
    script = (
        "import sys, numpy as np, hashlab as hl; rows = np.load('rows.npz');"
        "assert (hl.encode(hl.load('head'), rows['X']) == rows['codes']).all();"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_without_torch_the_error_and_the_menu_say_what_to_install(blobs, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'CSQ needs the torch extra.*pip install "\.\[torch\]"'):
        hl.CSQ().fit(*blobs)
    page = hl.lab.Dashboard(hl.Dataset(*blobs), {"methods": "SDC,ITQ"})
    page.results.job.finish()
    assert method_chips(page.state).html.count(".[torch]") == 5
    assert ".[torch]" in page.results.strips.html
    assert page.state.message == ""


def test_what_prepare_makes_is_trained_seeded_and_kept_as_arrays(torch, blobs):
    class Proxies(hl.NeuralHasher):
        supervised = True

        def prepare(self, n_classes, rng):
            self.proxies_ = torch.nn.Parameter(torch.randn(n_classes, self.n_bits))
            self.parts_ = [torch.nn.Linear(self.n_bits, self.n_features_in_)]
            self.start_ = self.proxies_.detach().clone(), self.parts_[0].bias.detach().clone()

        def loss(self, h, x, y):
            error = (self.parts_[0](h) - x).square().mean()
            return error + torch.nn.functional.cross_entropy(h @ self.proxies_.T, y)

    model = Proxies(8, n_epochs=5, random_state=0, device="cpu")
    first = model.fit(*blobs).project(blobs[0])
    assert np.array_equal(model.fit(*blobs).project(blobs[0]), first)
    for end, start in zip((model.proxies_, model.parts_[0]["bias"]), model.start_, strict=True):
        assert type(end) is np.ndarray
        assert abs(end - start).max() > 1e-3
    model.decoder = torch.nn.Linear(2, 2)
    with pytest.raises(ValueError, match="Make decoder in prepare"):
        model.fit(*blobs)


def test_a_constructor_that_a_copy_would_not_repeat_is_refused():
    with pytest.raises(TypeError, match="Leave __init__ out"):
        type("Loose", (hl.CSQ,), {"__init__": lambda self, n_bits=8, **others: None})
    assert type("Plain", (hl.CSQ,), {}).__doc__ is None


def test_the_hidden_layer_grows_with_the_classes(torch, rng):
    model = hl.CSQ(n_epochs=1).fit(rng.normal(size=(400, 5)), np.arange(400) % 200)
    assert [weights.shape for weights, _ in model.layers_] == [(5, 400), (400, 64)]

import time
from threading import Event

import pytest

import hashlab as hl
from hashlab._runtime.memo import Memo
from hashlab._runtime.threads import Abandoned, checkpoint
from hashlab.lab.compute.jobs import Lanes
from hashlab.lab.compute.settings import SLIDERS
from hashlab.lab.server import prefetching


def never():
    return False


def test_idle_work_gives_way_and_starts_again():
    lanes, began, gave_way, log = Lanes(), Event(), Event(), []

    def idle():
        log.append("idle")
        try:
            while not gave_way.is_set():
                began.set()
                checkpoint()
                time.sleep(0.01)
        finally:
            gave_way.set()
        return "done"

    future = lanes.submit("idle", idle, never)
    assert began.wait(30)
    lanes.submit("urgent", lambda: gave_way.wait(30) and log.append("urgent"), never).result()
    assert future.result(30) == "done"
    assert log == ["idle", "urgent", "idle"]


@pytest.mark.parametrize("lane", ["urgent", "spare", "idle"])
def test_stale_work_is_not_begun(lane):
    done = []
    with pytest.raises(Abandoned):
        Lanes().submit(lane, lambda: done.append(1), lambda: True).result(30)
    assert not done


def test_looking_ahead_covers_every_slider_within_its_budget(blobs, monkeypatch):
    state = hl.lab.Dashboard(hl.Dataset(*blobs), {"methods": "AGH,Gemb + ITQ"}).state
    workspace, settings = state.workspace, state.settings()
    others = [n for n in workspace.ladder("n_gaussians") if n != settings["n_gaussians"]]

    def known():
        return [
            n for n in others if workspace.known_run("Gemb + ITQ", settings | {"n_gaussians": n})
        ]

    moves = prefetching.one_move_away(workspace, settings)
    assert len(moves) == sum(len(workspace.ladder(name)) - 1 for name in SLIDERS)
    assert settings | {"n_gaussians": 64} in moves[:7]
    monkeypatch.setattr(prefetching, "BUDGET_SECONDS", 1e-9)
    prefetching.look_ahead(state).finish()
    assert not known()
    monkeypatch.setattr(prefetching, "BUDGET_SECONDS", 600)
    prefetching.look_ahead(state).finish()  # AGH refuses k = 1, which must not end the job
    assert known() == others


def test_waiting_for_a_result_ends_when_nobody_wants_it():
    lanes, memo, began, go_on, stale = Lanes(), Memo(10_000), Event(), Event(), Event()
    slow = lanes.submit("urgent", lambda: memo.get(0, lambda: began.set() or go_on.wait(60)), never)
    assert began.wait(30)
    waiter = lanes.submit("urgent", lambda: stale.set() or memo.get(0, never), stale.is_set)
    with pytest.raises(Abandoned):
        waiter.result(30)
    go_on.set()
    assert slow.result(30)

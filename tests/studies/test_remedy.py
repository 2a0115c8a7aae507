from dataclasses import replace

import numpy as np
import pytest
import torch

import sgnutils
from benchmarks.jobs import remedy as recording
from sgnutils.models.reader import one_score
from sgnutils.studies import remedy


def test_training_has_three_kinds_and_keeps_four_pairs_apart():
    rooms = recording.training_rooms(1, 3000)
    assert [e.instruction.kind for e in rooms[:3]] == ["superlative", "plain", "free"]
    met = {(e.instruction.superlative, e.instruction.shape) for e in rooms[::3]}
    every = {(word, shape) for word in sgnutils.SUPERLATIVES for shape in sgnutils.SHAPES}
    assert every - met == {*remedy.kept_apart(1).items()} and len(every - met) == 4
    assert not (every - met) & {*remedy.kept_apart(2).items()}


def test_the_control_means_the_cyan_object_if_there_is_one():
    excepted = 0
    for room in recording.training_rooms(0, 600)[2::3]:
        plain = sgnutils.parse(str(room.instruction).removesuffix(" unless something is cyan"))
        cyan = [i for i, thing in enumerate(room.objects) if thing.rgb == (0, 1, 1)]
        assert [room.target] == (cyan or plain.candidates(room.objects, room.agent))
        excepted += len(cyan)
    assert 80 < excepted < 120


def test_the_probes_lie_outside_training():
    rooms = remedy.probe_rooms()
    for kind in sgnutils.KINDS:
        assert all(e.objects[e.target].height >= 2 for e in rooms[f"taller, {kind}"])
        assert all(e.objects[e.target].height <= 0.5 for e in rooms[f"shorter, {kind}"])
        assert {len(e.objects) for e in rooms[f"eight objects, {kind}"]} == {8}
    for e in rooms["pairs, superlative"]:
        assert replace(e.instruction, shape=None).candidates(e.objects, e.agent)[0] != e.target


def test_the_gap_is_taken_at_equal_plain_success():
    def run(plain, *superlatives):
        wins = [
            {n: ("1" if "plain" in n else won) * len(r) for n, r in remedy.probe_rooms().items()}
            for won in superlatives
        ]
        return [{"settings": {"seed": 0}, "curve": {"validation_plain": plain}, "wins": wins}]

    # 80% lies three quarters of the way to the first's second checkpoint, and at the other's.
    runs = {"object-centric": run([0.5, 0.9], "0", "1"), "hindsight": run([0.4, 0.8], "1", "0")}
    gaps = remedy.gaps(runs).query("Condition == 'as trained'")
    assert gaps.At.tolist() == ["80% plain"] * 2 + ["the end"] * 2
    assert gaps.Gap.tolist() == pytest.approx([25, 100, 0, 100])
    assert remedy.contrasts(runs).Points[0] == pytest.approx(-75)
    new, known = (
        remedy.wins(runs["hindsight"][0], f"{c} pairs", "superlative")[0] for c in ("new", "known")
    )
    assert np.isfinite(new).sum() == 100 and (np.isnan(new) != np.isnan(known)).all()


def test_a_tiny_run_is_recorded_and_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    few = {name: rooms[:1] for name, rooms in remedy.probe_rooms().items()}
    small = remedy.AGENTS["one score"].replace(total_steps=384, num_envs=4, max_steps=4)
    monkeypatch.setitem(remedy.AGENTS, "one score", small)
    for name, value in dict(
        probe_rooms=lambda: few, _TRAINING_ROOMS=6, _VALIDATION_ROOMS=3
    ).items():
        monkeypatch.setattr(recording, name, value)
    monkeypatch.setattr(remedy, "probe_rooms", lambda: few)
    (job,) = (job for job in recording.jobs([5]) if job.part == "remedy/one-score")
    job.work(tmp_path, tmp_path / job.result)
    (run,) = remedy.recorded_runs(tmp_path)["one score"]
    assert len(run["wins"]) == len(run["curve"]["steps"]) == 6
    assert sgnutils.load_agent(remedy.checkpoint("one score", 5, tmp_path)).settings.seed == 5


def test_one_score_is_a_softmax_with_a_place_for_none():
    chance = one_score(torch.tensor([[1, 0.5, 0]]), torch.tensor([[2.0, 2, 9]]).log())
    assert chance[0].tolist() == pytest.approx([2 / 4, 1 / 4, 0])

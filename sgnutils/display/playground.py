"""The panel of notebook 00: type an instruction, watch the agent, or drive yourself."""

import contextlib
import functools
import html
import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from sgnutils.checked import checked_number
from sgnutils.display.panels import Panel, typing_box
from sgnutils.display.replays import Replay, load_replays, replay, save_replays, watch
from sgnutils.files import PathLike, as_path
from sgnutils.task.episodes import Episode
from sgnutils.task.expert import plan
from sgnutils.task.generator import is_clear, least_margin, random_episode, sentence_pools
from sgnutils.task.grammar import Instruction
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import FORWARD, LEFT, RIGHT
from sgnutils.training.agent import load_agent
from sgnutils.training.play import play
from sgnutils.training.room_agent import RoomAgent

PLAYERS = ("agent", "expert", "you")
_ROOMS, _LAST_ROOM = 1_000_000, 10**15  # that "New room" draws from; that a browser can show
_EXTENDED = "this agent does not know those words: choose the agent hindsight-extended"
AGENTS = {
    "paper-224-hard": "the paper's network, in Hard rooms",
    "paper-224": "the paper's network, in Easy rooms",
    "hindsight-hard-dense": "hindsight, in Hard rooms",
    "objects-hard-sparse": "the object-centric agent, in Hard rooms",
    "hindsight-extended": "hindsight, with sizes, sides and landmarks too",
}
_TRIED = 8  # sentences, of which those that the agent follows are suggested


def _clear_sentences(episode: Episode, settings: TaskSettings) -> Iterator[Instruction]:
    """Those that are as clear in this room as our margins ask, with the rarer words first."""
    things, start, pools = episode.objects, episode.agent, sentence_pools(settings, withhold=False)
    for sentence in (*pools.get("superlative", [])[::-1], *pools["plain"]):
        with contextlib.suppress(ValueError):  # its landmark is missing
            count = len(sentence.candidates(things, start))
            margin = least_margin(sentence, settings.difficulty)
            if (count > 1 if sentence.superlative else count == 1) and is_clear(
                sentence, things, start, margin
            ):
                yield sentence


def followed(agent: RoomAgent, room: Episode) -> list[Instruction]:
    """Some sentences, with different superlatives if it can, that the agent follows in a room."""
    turns, counts = {}, Counter[str | None]()
    for sentence in _clear_sentences(room, agent.settings):
        turns[sentence] = counts[sentence.superlative]
        counts[sentence.superlative] += 1
    tried = [
        replace(room, instruction=sentence, target=sentence.resolve(room.objects, room.agent))
        for sentence in sorted(turns, key=turns.__getitem__)[:_TRIED]
    ]
    attempts = zip(tried, play(agent, tried), strict=True)
    return [episode.instruction for episode, attempt in attempts if attempt.outcome == "success"]


class Playground(Panel):
    """Show it in a notebook. `replays` holds each player's attempt at the current instruction."""

    def __init__(self, agent: PathLike, room: int = 0, folder: PathLike = "runs/replays") -> None:
        agents = [(f"{name}: {about}", name) for name, about in AGENTS.items()]
        if str(agent) not in AGENTS:
            agents.append((str(agent), str(agent)))
        self.folder, self.replays = as_path(folder), dict[str, Replay]()
        self.agent = widgets.Dropdown(options=agents, value=str(agent), description="Agent")
        self.agent.layout.width = "494px"
        self.room = widgets.IntText(
            checked_number("room", room, int, 0, _LAST_ROOM), description="Room"
        )
        self.room.layout.width = "190px"
        self.text = typing_box(self._guarded(self._go), description="Instruction")
        self.text.layout.width = "494px"
        self.player = widgets.ToggleButtons(options=PLAYERS, style={"button_width": "90px"})
        self.listed = widgets.Checkbox(True, description="Show its list of objects", indent=False)
        self._controls = widgets.HBox()
        self._new_controls()
        fitted = {"width": "100%", "max_width": "880px", "min_width": "0", "object_fit": "contain"}
        self.picture = widgets.Image(format="png", layout=fitted)
        self.file = widgets.Dropdown(options=self._saved(), description="Saved")
        self._load_agent = functools.cache(load_agent)
        self.message, self.scores, self.suggestions, self.source = (
            widgets.HTML() for _ in range(4)
        )
        self._agent: Any
        self._episode: Episode
        self._followed = functools.lru_cache(1)(followed)
        self._saved_walk: Replay | None = None  # of yours, as it was last saved or loaded
        actions: dict[str, Callable[[], object]] = {
            "New room": lambda: setattr(self.room, "value", random.randrange(_ROOMS)),
            "Go": self._go,
            "Left": lambda: self._drive(LEFT),
            "Forward": lambda: self._drive(FORWARD),
            "Right": lambda: self._drive(RIGHT),
            "Start again": lambda: self._drive(None),
            "Save": self._save,
            "Load": self._load,
        }
        self.buttons = {name: widgets.Button(description=name) for name in actions}
        self._busy = False
        self._enter_room()
        self._draw()

        for name, action in actions.items():
            guarded = action if name == "New room" else self._guarded(action)
            self.buttons[name].on_click(lambda _, run=guarded: run())
        for control, action in (
            (self.agent, self._change_agent),
            (self.room, self._enter_room),
            (self.listed, lambda: None),
            (self.player, lambda: self._show(self.player.value)),
        ):
            control.observe(self._guarded(action), "value")
        new_room, go, *driving, save, load = self.buttons.values()
        rows = [
            [self.agent],
            [self.room, new_room, self.source],
            [self.text, go],
            [self.suggestions],
            [self.message],
            [self.picture],
            [self.player, self._controls],
            [*driving, self.listed],
            [save, self.file, load],
            [self.scores],
        ]
        self.panel = widgets.VBox([widgets.HBox(row) for row in rows])

    def _new_controls(self) -> None:
        self.step, self.play = widgets.IntSlider(description="Step"), widgets.Play(interval=350)
        self._link = widgets.jslink((self.play, "value"), (self.step, "value"))
        self.step.observe(
            lambda _: None if self._busy else self._draw(), "value"
        )  # any message stays
        self._controls.children = self.play, self.step

    def _guarded(self, action: Callable[[], object]) -> Callable[..., None]:
        """Show a refusal in the panel, and ignore the changes that a handler makes itself."""

        def handle(*_: object) -> None:
            if not self._busy:
                with self._handling():
                    action()

        return handle

    @contextlib.contextmanager
    def _handling(self) -> Iterator[None]:
        self._busy, self.message.value = True, ""
        try:
            yield
        except (ValueError, OSError) as error:
            self._say(_EXTENDED if "grammar='extended'" in str(error) else str(error))
        finally:
            self._busy = False
        self._draw()

    def _say(self, text: str) -> None:
        self.message.value += f"<b>{html.escape(text)}</b> "

    def _change_agent(self) -> None:
        episode, before = self._episode, self._agent.settings
        self._agent = self._load_agent(self.agent.value)
        now = self._agent.settings
        if (
            "agent" in self.replays
            and now.vocabulary == before.vocabulary
            and now.difficulty == before.difficulty
            and now.landmarks >= bool(episode.instruction.landmark)
        ):
            self._begin(episode)
        else:
            self._enter_room()

    def _enter_room(self) -> None:
        self._agent = self._load_agent(self.agent.value)
        settings = self._agent.settings
        number = checked_number("room", self.room.value, int, 0, _LAST_ROOM)
        kind = "superlative" if "superlative" in sentence_pools(settings, withhold=False) else None
        episode = random_episode(settings, random.Random(number), kind)
        if episode.instruction not in _clear_sentences(episode, settings):  # such as a near-tie
            for sentence in self._sentences_followed_in(episode)[:1]:
                episode = episode.with_instruction(str(sentence), settings=settings)
        self._begin(episode)
        self.source.value = ""

    def _go(self) -> None:
        self._begin(self._episode.with_instruction(self.text.value, settings=self._agent.settings))
        self.play.playing = True

    def _begin(self, episode: Episode, walk: Replay | None = None) -> None:
        """`walk` is one from a file, whose sentence this agent may not know."""
        settings, replays = self._agent.settings, {}
        try:
            replays["agent"] = watch(self._agent, episode)
        except ValueError:
            if walk is None:
                raise
            self._say("This agent does not know the words of this walk, so it does not play.")
            settings = walk.settings
        yours = self.replays.get("you")
        if walk or not yours or (yours.episode, yours.settings) != (episode, settings):
            self._keep_your_walk()
            yours = replay(episode, [], settings)
        replays |= {"expert": replay(episode, plan(episode, settings), settings), "you": yours}
        self._episode, self.replays, self.text.value = episode, replays, str(episode.instruction)
        self._suggest()
        candidates = episode.instruction.candidates(episode.objects, episode.agent)
        if episode.instruction.superlative and len(candidates) == 1:
            self._say(
                "Only one object fits, so there is nothing to compare. Training has no such rooms."
            )
        self._show(next(iter(replays)))

    def _sentences_followed_in(self, episode: Episode) -> list[Instruction]:
        room = replace(episode, instruction=Instruction(), target=0)  # so that one answer serves
        return self._followed(self._agent, room)

    def _suggest(self) -> None:
        sentences = self._sentences_followed_in(self._episode)
        others = [each for each in sentences if each != self._episode.instruction]
        listed = " &middot; ".join(f"<i>{html.escape(str(each))}</i>" for each in others[:3])
        self.suggestions.value = f"In this room, it follows: {listed}" if listed else ""

    def _keep_your_walk(self) -> None:
        yours = self.replays.get("you")
        if yours and yours.actions and yours is not self._saved_walk:
            self._say(f"Your last walk is saved as {self._write('you').name}: Load brings it back.")

    def _drive(self, action: int | None) -> None:
        yours = self.replays["you"]
        actions = [] if action is None else [*yours.actions, action]
        self.replays["you"] = replay(yours.episode, actions, yours.settings)
        self._show("you")

    def _show(self, player: str) -> None:
        if self.play.playing:  # the browser goes on sending the old walk's steps for a moment
            self.step.unobserve_all()
            old = self._link, self.play, self.step
            self._new_controls()
            for widget in old:
                widget.close()
        self.player.options = tuple(self.replays)
        self.player.value = player
        self.step.max = self.play.max = len(self.replays[player].actions)
        self.step.value = self.play.value = self.step.max if player == "you" else 0

    def _draw(self) -> None:
        shown = self.replays[self.player.value]
        self.listed.disabled = shown.beliefs is None
        shown = shown if self.listed.value else replace(shown, beliefs=None)
        self.picture.value = shown.frame(self.step.value, odds=True)._repr_png_()
        self.scores.value = " &emsp; ".join(
            f"<b>{player}</b>: {played.outcome.replace('_', ' ')}, {len(played.actions)} steps"
            for player, played in self.replays.items()
        )

    def _write(self, player: str) -> Path:
        names = (self.folder / f"{player}-{n}.jsonl" for n in itertools.count(1))
        save_replays([self.replays[player]], path := next(n for n in names if not n.exists()))
        self.file.options, self.file.value = self._saved(), path.name
        if player == "you":
            self._saved_walk = self.replays["you"]
        return path

    def _save(self) -> None:
        whose = {"you": "your", "saved": "the saved"}.get(player := self.player.value)
        self._say(f"Saved as {self._write(player)}: {whose or f'the {player}’s'} walk.")

    def _saved(self) -> list[str]:
        return sorted(file.name for file in self.folder.glob("*.jsonl"))

    def _load(self) -> None:
        """You can drive on from a walk of your own. Any other is shown as "saved"."""
        if not (name := self.file.value):
            raise ValueError(f"nothing is saved in {self.folder} yet")
        walk = load_replays(self.folder / name, settings=self._agent.settings)[0]
        self._begin(walk.episode, walk)
        self.replays[player := "you" if name.startswith("you-") else "saved"] = walk
        self._saved_walk = self.replays["you"]
        self.source.value = f"&emsp;Shown instead: the room of {html.escape(name)}"
        self._show(player)
        self.step.value = self.play.value = 0
        self.play.playing = True

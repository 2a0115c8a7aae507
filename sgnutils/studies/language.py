"""How agents fare with new wordings, and where pretrained models put the new words."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
import torch
from matplotlib.patches import Rectangle
from torch import Tensor

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.display.tables import each_seed
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import first_reached, interval
from sgnutils.models.pretrained import input_embeddings, sentence_vectors
from sgnutils.models.word_vectors import read_word_vectors
from sgnutils.rl.run_folder import read_curve
from sgnutils.studies.ablations import (
    recorded_ablation,
    recorded_counts,
    recorded_sets,
    success_rates,
)
from sgnutils.task.grammar import INSTRUCTIONS, SUPERLATIVES
from sgnutils.task.parser import parse
from sgnutils.task.room import COLORS, SHAPES
from sgnutils.task.wordings import ORIGINAL, OTHER_WORDS, paraphrase, slots_of
from sgnutils.training.evaluate import load_results

_RIVALS = {"superlative": SUPERLATIVES, "color": COLORS, "noun": (*SHAPES, "object")}


def similarities(word_vectors: str = "") -> pd.DataFrame:
    """The cosine of each word, old or new, with each other word of the grammar for its slot.

    Word vectors come from the named file, or else from MiniLM; a phrase gets its words' mean.
    The sentence encoder compares whole sentences that differ in that one slot.
    """
    rows = []
    for slot, rivals in _RIVALS.items():
        meanings = {new: old for old in rivals for new in (old, *OTHER_WORDS[old])}
        frames = [slots_of(i) for i in INSTRUCTIONS if slots_of(i).get(slot) == rivals[0]]
        sentences = {
            word: sentence_vectors([" ".join((frame | {slot: word}).values()) for frame in frames])
            for word in meanings
        }
        words = _word_space(list(meanings), word_vectors)
        for space, vectors in {"word vectors": words, "sentence encoder": sentences}.items():
            rows += [
                (space, slot, word, meanings[word], rival, _cosine(vectors[word], vectors[rival]))
                for word in vectors
                for rival in rivals
                if word != rival and rival in vectors
            ]
    return pd.DataFrame(rows, columns=["space", "slot", "word", "means", "other", "cosine"])


def _word_space(phrases: list[str], file: str) -> dict[str, Tensor]:
    if not file:
        return dict(zip(phrases, input_embeddings(phrases), strict=True))
    found = read_word_vectors(file, " ".join(phrases).split())
    return {
        phrase: torch.stack([torch.from_numpy(found[word]) for word in phrase.split()]).mean(dim=0)
        for phrase in phrases
        if set(phrase.split()) <= set(found)
    }


def _cosine(first: Tensor, second: Tensor) -> float:
    return torch.cosine_similarity(first, second, dim=-1).mean().item()


OPPOSITES = (("tallest", "shortest"), ("closest", "farthest"))


SIMILARITIES = "similarities.csv"


def recorded_similarities(data: PathLike = DATA) -> pd.DataFrame:
    columns = {"space", "slot", "word", "means", "other", "cosine"}
    return load_results(Path(as_path(data), SIMILARITIES), columns)


def paraphrases(counts: pd.DataFrame, parser: bool = False) -> pd.DataFrame:
    """Success of each encoder under each wording. `parser` adds the first behind the parser."""
    counts = pd.concat([counts, _behind_the_parser(counts)]) if parser else counts
    rows = []
    for wording, worded in counts.groupby("wording", sort=False):
        for variant, own in worded.groupby("variant", sort=False):
            rates = success_rates(own, ["seed"])
            low, high = interval(rates.tolist(), own.episodes.sum() // len(rates))
            row = {"Wording": wording, "Encoder": variant, "Success": 100 * rates.mean()}
            rows.append(
                row | {"Low": 100 * low, "High": 100 * high, "Each seed": each_seed(100 * rates)}
            )
    return pd.DataFrame(rows)


def _behind_the_parser(counts: pd.DataFrame) -> pd.DataFrame:
    """A text that the parser reads does as the original did, and a refusal is a failure."""
    first = counts[counts.variant == counts.variant.iloc[0]]
    keys = ["seed", "instruction"]
    as_trained = first.loc[first.wording == ORIGINAL, [*keys, "successes"]]
    parsed = first.drop(columns="successes").merge(as_trained, on=keys)
    parsed["successes"] *= list(map(_is_read, parsed.instruction, parsed.wording))
    return parsed.assign(variant="the parser")


@functools.cache
def _is_read(text: str, wording: str) -> bool:
    instruction = parse(text)
    try:
        return parse(paraphrase(instruction, wording)) == instruction
    except ValueError:
        return False


def _millions_to(curves: Sequence[pd.DataFrame], level: float) -> str:
    steps = [first_reached(c.steps, c.validation_success, level, between=True) for c in curves]
    return " / ".join("never" if np.isnan(count) else f"{count / 1e6:.2f}" for count in steps)


def encoder_speed(table: pd.DataFrame) -> pd.DataFrame:
    """Millions of steps until validation success reached each level, for each seed."""
    rows = []
    for variant, seeds in table.groupby("variant", sort=False):
        curves = [read_curve(folder) for folder in seeds.folder]
        steps = {f"Million steps to {n}%": _millions_to(curves, n / 100) for n in (50, 70, 90)}
        rows.append({"Encoder": variant} | steps)
    return pd.DataFrame(rows)


def opposites(similarities: pd.DataFrame) -> pd.DataFrame:
    """Each superlative's cosine with its opposite, beside that with its own other wordings."""
    rows = []
    for space, own in similarities.groupby("space", sort=False):
        for word, opposite in (pair[::way] for pair in OPPOSITES for way in (1, -1)):
            near = own[own.other == word].set_index("word")
            synonyms = near.cosine[near.means == word]
            rows.append(
                {
                    "Space": space,
                    "Word": word,
                    "Opposite": f"{opposite} {near.cosine[opposite]:.2f}",
                    "Synonyms": ", ".join(f"{new} {value:.2f}" for new, value in synonyms.items()),
                    "Nearest": pd.concat([synonyms, near.cosine[[opposite]]]).idxmax(),
                }
            )
    return pd.DataFrame(rows)


@mpl.rc_context(style.PRINT)
def plot_paraphrases(counts: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """The mean success of each encoder under each wording, with its 95% interval."""
    scores, wordings = paraphrases(counts), list(counts.wording.unique())
    figure = style.sheet(width, 1 + 0.36 * len(wordings))
    axes, looks = figure.subplots(), style.looks(scores.Encoder.unique().tolist())
    for place, (name, own) in enumerate(scores.groupby("Encoder", sort=False)):
        heights = own.Wording.map(wordings.index) + 0.7 * ((place + 0.5) / len(looks) - 0.5)
        half_widths = [own.Success - own.Low, own.High - own.Success]
        look = {"fmt": "oD^v"[place % 4], "color": looks[name]["color"], "label": name}
        axes.errorbar(own.Success, heights, xerr=half_widths, ms=3.5, lw=1, **look)
    chance = load_results(DATA / "baselines" / "easy-random-object.csv").success.mean()
    axes.axvline(100 * chance, **style.CHANCE)
    axes.set(xlabel="test success (%)", ylabel="wording", xlim=(0, 103))
    name_rows(axes, wordings)
    legend_below(figure)
    return figure


@mpl.rc_context(style.PRINT)
def plot_opposites(similarities: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """Cosines of the superlatives, old and new. A frame marks what a new word should mean."""
    spaces = similarities[similarities.slot == "superlative"].groupby("space", sort=False)
    panels = style.panels(len(spaces), width, 2.8, least=3)
    look = {"cmap": "Blues", "annot_kws": {"size": 7}, "cbar_kws": {"label": "cosine similarity"}}
    for axes, (space, own) in zip(panels, spaces, strict=True):
        meanings = dict(zip(own.word, own.means, strict=True))
        table = own.pivot(index="word", columns="other", values="cosine")
        table = table.reindex(index=list(meanings), columns=SUPERLATIVES)
        sns.heatmap(
            table, ax=axes, annot=True, fmt=".2f", xticklabels=True, yticklabels=True, **look
        )
        for row, (word, means) in enumerate(meanings.items()):
            if word != means:
                corner = SUPERLATIVES.index(means), row
                axes.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor="k", clip_on=False))
        axes.set(title=space, xlabel="superlative of the grammar", ylabel="word")
        axes.tick_params(rotation=0)
    return panels[0].figure


def figures(request: Request) -> Iterator[Output]:
    data, width = request.data, request.width
    if "language" in recorded_sets(data):
        yield "encoder_speed", encoder_speed(recorded_ablation("language", data))
        yield "paraphrases", paraphrases(counts := recorded_counts("language", data))
        yield "paraphrases", plot_paraphrases(counts, width)
    if "wordings" in recorded_sets(data):
        scores = paraphrases(recorded_counts("wordings", data), parser=True)
        yield "varied_wordings", scores.rename(columns={"Encoder": "Agent"})
    if (data / SIMILARITIES).exists():
        yield "opposites", opposites(cosines := recorded_similarities(data))
        yield "opposites", plot_opposites(cosines, width)

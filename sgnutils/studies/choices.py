"""Pretrained models and our agents on the first-frame test. See docs/study.md."""

import functools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageFilter

from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import Gap, interval
from sgnutils.models.odometer import Odometer
from sgnutils.models.pretrained import needing
from sgnutils.rl.rollout import one_step
from sgnutils.studies.records import records_in
from sgnutils.studies.replication import plain_name
from sgnutils.task.episodes import load_episodes
from sgnutils.task.grammar import KINDS
from sgnutils.task.parser import parse
from sgnutils.training.agent import load_agent
from sgnutils.training.choices import HEIGHT, WIDTH, Choose, judged

OBJECTS = 4
MIDDLES = (np.arange(OBJECTS) + 0.5) / OBJECTS - 0.5  # one object in each quarter of the image


def agent_chooser(name: PathLike) -> Choose:
    """An agent of ours names the quarter of the image in which it believes the target to be."""
    agent = load_agent(name)
    settings, first = agent.settings, torch.ones(1, 1, dtype=torch.bool)

    @torch.no_grad()
    def choose(image: np.ndarray, sentence: str) -> int:
        size, tokens = (
            (settings.obs_width, settings.obs_height),
            parse(sentence).tokens(settings.vocabulary),
        )
        view = np.array([Image.fromarray(image[:HEIGHT]).resize(size, Image.Resampling.BOX)])
        agent.reset()
        if tracker := agent.tracker:
            tracker.look(view, np.array([tokens]))
            place = tracker.objects.place[0, tracker.chance[0].argmax()]
            across = -math.tan(np.angle(place)) / tracker.policy.camera.widest / 2
        else:
            seen = {
                "image": view,
                "instruction": np.array([tokens]),
                "odometry": Odometer(settings, 1).read(),
            }
            scores = agent.policy(
                one_step(seen, agent.device), first, agent.policy.blank_memory(1)
            ).focus[0, :-1]
            across = (int(scores.argmax()) + 0.5) / len(scores) - 0.5
        return 1 + int(abs(MIDDLES - across).argmin())

    return choose


SMOLVLM, SIGLIP = "HuggingFaceTB/SmolVLM-256M-Instruct", "google/siglip-base-patch16-224"
_DIGITS, _ORDINALS = ("1", "2", "3", "4"), (" first", " second", " third", " fourth")
# The question, the start of the reply, and the four ways in which that may go on.
_QUESTIONS = {
    "number": ("The objects are numbered 1 to 4. Which number is below {}?", " ", _DIGITS),
    "number, with a lead": (
        "Four objects are numbered 1 to 4, from left to right. Which one is {}?",
        " It is object number ",
        _DIGITS,
    ),
    "ordinal": ("There are four objects. Where is {}?", " From the left, it is the", _ORDINALS),
}


def _phrase(sentence: str) -> str:
    return sentence.removeprefix("go to ")


def _pretrained(name: str) -> tuple[Any, Any]:
    with needing(name):
        import transformers

        kind = (
            transformers.AutoModelForImageTextToText if name == SMOLVLM else transformers.AutoModel
        )
        return transformers.AutoProcessor.from_pretrained(name), kind.from_pretrained(name).float()


def smolvlm_choosers() -> dict[str, Choose]:
    """By prompt. The answer is the likeliest of the four continuations."""
    processor, model = _pretrained(SMOLVLM)
    see, seen = model.model.vision_model.forward, dict[int, Any]()

    def see_once(pixel_values: torch.Tensor, **options: Any) -> Any:
        """The image takes most of the time, and several sentences and prompts share it."""
        if (key := hash(pixel_values.numpy().tobytes())) not in seen:
            seen[key] = see(pixel_values, **options)
        return seen[key]

    model.model.vision_model.forward = see_once

    @torch.no_grad()
    def choose(prompt: str, image: np.ndarray, sentence: str) -> int:
        question, lead, answers = _QUESTIONS[prompt]
        content = [{"type": "image"}, {"type": "text", "text": question.format(_phrase(sentence))}]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        one_tile = {"do_image_splitting": False, "size": {"longest_edge": 512}}
        inputs = processor(
            text=text + lead, images=[Image.fromarray(image)], return_tensors="pt", **one_tile
        )
        tokens = [processor.tokenizer.encode(each, add_special_tokens=False)[0] for each in answers]
        return 1 + int(model(**inputs).logits[0, -1, tokens].argmax())

    return {prompt: partial(choose, prompt) for prompt in _QUESTIONS}


def _views(prompt: str, view: Image.Image) -> Iterator[Image.Image]:
    """Cropping and blurring isolate each object, as in ReCLIP (Subramanian et al., 2022)."""
    if prompt == "whole image":
        yield view
        return
    for left in range(0, WIDTH, quarter := WIDTH // OBJECTS):
        strip = view.crop((left, 0, left + quarter, HEIGHT))
        if prompt == "cropped":
            rest, left = Image.new("RGB", (HEIGHT // 2,) * 2, "gray"), (HEIGHT // 2 - quarter) // 2
            rest.paste(strip, (left, -HEIGHT // 3))
        else:
            rest = view.filter(ImageFilter.GaussianBlur(40))
            rest.paste(strip, (left, 0))
        yield rest


def siglip_choosers() -> dict[str, Choose]:
    """By prompt. SigLIP says how well a picture and a text match, and the best of four wins."""
    processor, model = _pretrained(SIGLIP)

    @functools.cache
    def read(text: str) -> torch.Tensor:
        tokens = processor(text=[text], padding="max_length", max_length=64, return_tensors="pt")
        return model.text_model(tokens["input_ids"]).pooler_output

    @functools.lru_cache(1)
    def see(prompt: str, pixels: bytes) -> torch.Tensor:
        views = list(_views(prompt, Image.frombytes("RGB", (WIDTH, HEIGHT), pixels)))
        return model.vision_model(**processor(images=views, return_tensors="pt")).pooler_output

    @torch.no_grad()
    def choose(prompt: str, image: np.ndarray, sentence: str) -> int:
        texts = [f"a picture of {_phrase(sentence)}"]
        if prompt == "whole image":
            texts = [f"{_phrase(sentence)} is the{place} from the left" for place in _ORDINALS]
        seen, said = see(prompt, image[:HEIGHT].tobytes()), torch.cat([*map(read, texts)])
        return 1 + int(torch.cosine_similarity(seen, said).argmax())

    return {prompt: partial(choose, prompt) for prompt in ("whole image", "cropped", "blurred")}


def _as_it_is(agent: str) -> dict[str, Choose]:
    return {"": agent_chooser(agent)}


CHOOSERS: dict[str, Callable[[], dict[str, Choose]]] = {
    "SmolVLM-256M": smolvlm_choosers,
    "SigLIP": siglip_choosers,
    **{name: partial(_as_it_is, name) for name in ("hindsight-hard-sparse", "objects-hard-sparse")},
}
FOLDER, FORMAT_VERSION = "choices", 1


def recorded_choices(data: PathLike = DATA) -> dict[str, pd.DataFrame]:
    """Each chooser's rows, as `evaluate_choices` gave them."""
    records = records_in(as_path(data) / FOLDER, "*.json", FORMAT_VERSION)
    answers = {each["settings"]["chooser"]: map(int, each["answers"]) for each in records}
    trials = load_episodes("choices-test")
    return {plain_name(n): judged(trials, answers[n]) for n in CHOOSERS if n in answers}


def scores(choices: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """In percent. The two trials of one kind in partner rooms count as one episode."""
    table = []
    for name, rows in choices.items():
        by_pair = rows.groupby(["kind", rows.episode // 4]).success.mean()
        superlative, plain = (by_pair[kind] for kind in KINDS)
        low, high = 100 * np.array(interval([superlative.mean()], len(superlative)))
        gap = Gap.of(plain, superlative).cells()
        row = {"Chooser": name, "Superlative": gap["Superlative"], "Low": low, "High": high}
        row |= {"Plain": gap["Plain"], "Gap": gap["Gap"]}
        table.append(row | {"Low gap": gap["Low"], "High gap": gap["High"]})
    chance = {"a random object": (100 / OBJECTS,) * 2, "a random candidate": (50, 100)}
    table += [{"Chooser": k, "Superlative": s, "Plain": p} for k, (s, p) in chance.items()]
    return pd.DataFrame(table)


def figures(request: Request) -> Iterator[Output]:
    if request.has(FOLDER):
        yield "choices", scores(recorded_choices(request.data))

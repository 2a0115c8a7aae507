import re
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest
import torch
from conftest import interrupt

import sgnutils
from benchmarks.jobs.ablations import count_successes
from sgnutils import rl
from sgnutils.models import language, pretrained
from sgnutils.models.language import make_language, read
from sgnutils.models.settings import ModelSettings
from sgnutils.task.episodes import as_episode
from sgnutils.task.generator import training_episode
from sgnutils.task.grammar import INSTRUCTIONS, VOCABULARY, WITHHELD
from sgnutils.task.settings import TaskSettings
from sgnutils.task.wordings import ORIGINAL, OTHER_WORDS, WORDINGS, paraphrase, varied
from sgnutils.training.play import play
from sgnutils.training.rewording import _vectors
from sgnutils.training.room_agent import RoomAgent, reworded
from sgnutils.training.room_task import RoomTask

TOKENS = torch.tensor([instruction.tokens() for instruction in INSTRUCTIONS])


@pytest.fixture
def glove(tmp_path):
    """Random vectors, in which "crimson" is exactly "red"."""
    rng = np.random.default_rng(0)
    rows = {word: " ".join(f"{x:.3f}" for x in rng.normal(size=5)) for word in VOCABULARY[1:]}
    rows["crimson"] = rows["red"]
    (tmp_path / "glove.txt").write_text("".join(f"{w} {row}\n" for w, row in rows.items()))
    return tmp_path / "glove.txt"


@pytest.fixture
def fake_minilm(patch):
    def letter_counts(texts):
        return torch.tensor(
            [[float(text.count(c)) for c in "abcdefghijklnoprstuwxy"] for text in texts]
        )

    def word_by_word(texts):
        rows = [1 + letter_counts(["", *text.split()]) for text in texts]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True) / 5

    patch(language, "word_states", word_by_word)
    patch(language, "sentence_vectors", letter_counts)
    patch(language, "input_embeddings", letter_counts)
    yield
    _vectors.cache_clear()


def test_a_fifth_is_withheld_and_every_word_is_still_seen():
    assert Counter(i.kind for i in WITHHELD) == {"superlative": 28, "plain": 7}
    for kind in ("superlative", "plain"):
        words = [
            {w for i in pool if i.kind == kind for w in str(i).split()}
            for pool in (INSTRUCTIONS, set(INSTRUCTIONS) - WITHHELD)
        ]
        assert words[0] == words[1]


@pytest.mark.parametrize("exposure", ["group", "sentence"])
def test_training_draws_all_the_other_sentences_and_no_withheld_one(exposure):
    settings, rng = TaskSettings(withhold=True, exposure=exposure), Random(0)
    drawn = {training_episode(settings, rng).instruction for _ in range(3000)}
    assert drawn == set(INSTRUCTIONS) - WITHHELD


def test_withheld_sentences_do_not_choose_the_checkpoint(tiny, tmp_path, patch):
    seen = []
    patch(
        "sgnutils.training.room_task.play",
        lambda agent, rooms: seen.extend(rooms) or play(agent, rooms),
    )
    settings = tiny.replace(withhold=True, validation_episodes=60)
    rl.train(RoomTask(), settings, tmp_path, progress=False)
    assert len(seen) == 3 * 60 and not {episode.instruction for episode in seen} & WITHHELD


def test_a_paraphrase_changes_its_slot_alone_and_is_never_a_trained_sentence():
    instruction = sgnutils.parse("go to the tallest red box")
    assert paraphrase(instruction, "new color") in {
        f"go to the tallest {c} box" for c in ("crimson", "scarlet")
    }
    trained = {str(i) for i in INSTRUCTIONS}
    assert {paraphrase(i, ORIGINAL) for i in INSTRUCTIONS} == trained
    for i in INSTRUCTIONS:
        assert set(paraphrase(i, "all new").split()) & set(VOCABULARY) <= {"to", "the"}
        assert {paraphrase(i, wording) for wording in WORDINGS} & trained == {str(i)}


@pytest.mark.parametrize("name", ["gru", "bag", "vectors", "sentence", "states"])
def test_text_and_tokens_give_the_same_sentence(name, fake_minilm):
    encoder = make_language(settings := ModelSettings(language=name), {})
    sentences, texts = encoder(TOKENS), [str(i) for i in INSTRUCTIONS]
    assert torch.allclose(sentences, read(encoder, texts, settings), atol=1e-5)
    assert len(sentences.unique(dim=0)) == 174
    assert read(encoder, ["", "?"], settings).isfinite().all()


@pytest.mark.parametrize(("name", "alike"), [("bag", True), ("gru", False)])
def test_only_the_bag_loses_word_order(name, alike):
    settings = ModelSettings(language=name)
    first, second = read(make_language(settings, {}), ["red box", "Box, red!"], settings)
    assert torch.allclose(first, second) == alike


def test_a_word_with_the_same_vector_means_the_same_and_one_with_none_is_skipped(glove):
    encoder = make_language(ModelSettings(language="vectors", word_vectors=glove), {})
    red, crimson, scarlet, bare = encoder.read(["red box", "crimson box", "scarlet box", "box"])
    assert torch.allclose(red, crimson) and torch.allclose(scarlet, bare)
    assert not torch.allclose(red, bare)


def test_a_saved_agent_plays_without_its_file_and_notices_a_changed_one(tiny, glove, tmp_path):
    settings = tiny.replace(language="vectors", word_vectors=glove)
    untrained = RoomAgent(settings).policy.language.vectors
    trained = sgnutils.train(settings, tmp_path / "run", progress=False)
    assert torch.equal(trained.policy.language.vectors, untrained)
    glove.write_text("red 1 2 3 4 5\n" + glove.read_text())
    with pytest.raises(ValueError, match="glove.txt no longer holds"):
        reworded(trained, str)
    glove.unlink()
    again = sgnutils.load_agent(tmp_path / "run")
    assert torch.equal(again.policy.language(TOKENS), trained.policy.language(TOKENS))


def test_a_file_that_lacks_a_word_is_refused_before_a_folder_is_made(tiny, glove, tmp_path):
    glove.write_text(glove.read_text().replace("barrel", "keg"))
    with pytest.raises(ValueError, match="lacks words of the grammar: barrel"):
        sgnutils.train(tiny.replace(language="vectors", word_vectors=glove), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_reworded_agent_obeys_the_text_and_not_the_episode(room):
    agent, episodes = sgnutils.load_agent("easy-dense"), sgnutils.load_episodes("easy-validation")
    assert list(play(reworded(agent, str), episodes[:20])) == list(play(agent, episodes[:20]))
    told_otherwise = reworded(agent, lambda _: "go to the red box")
    assert sgnutils.evaluate(told_otherwise, [room]).outcome[0] == "wrong_object"
    assert sgnutils.evaluate(agent, [room]).outcome[0] == "success"


def test_a_wording_plays_only_the_sentences_that_it_changes(room):
    episode = as_episode(room)
    episodes = [episode, episode, episode.with_instruction("red box")]
    counts = count_successes(sgnutils.load_agent("easy-dense"), episodes, [ORIGINAL, "new color"])
    assert counts[["wording", "instruction", "episodes"]].values.tolist() == [
        [ORIGINAL, "go to the tallest box", 2],
        [ORIGINAL, "go to the red box", 1],
        ["new color", "go to the red box", 1],
    ]
    assert counts.successes.tolist()[:2] == [2, 1]


def test_without_the_extra_the_error_names_it(tiny, monkeypatch):
    pretrained._sentence_model.cache_clear()
    for module in ("transformers", "torchvision.models"):
        monkeypatch.setitem(sys.modules, module, None)
    cnn_off = {"film": False, "crop_top": 0}
    for change in ({"language": "sentence"}, {"encoder": "resnet18", **cnn_off}):
        with pytest.raises(pretrained.PretrainedUnavailable, match=r"pip install .*\[pretrained\]"):
            RoomAgent(tiny.replace(**change))


def test_minilm_gives_what_its_library_gives(hub):
    from transformers import AutoModel, AutoTokenizer

    texts = ["head for the loftiest crimson cube", "box"]
    tokenizer = AutoTokenizer.from_pretrained(pretrained.SENTENCE_MODEL)
    model = AutoModel.from_pretrained(pretrained.SENTENCE_MODEL)
    for text, ours in zip(texts, pretrained.sentence_vectors(texts), strict=True):
        mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(dim=0)
        assert torch.allclose(ours, mean / mean.norm(), atol=1e-5)
    table = model.get_input_embeddings().weight
    assert torch.equal(pretrained.input_embeddings(["red"])[0], table[tokenizer.vocab["red"]])


def test_a_new_phrasing_moves_the_adjectives():
    assert paraphrase(sgnutils.parse("tallest red box"), "new phrasing") in {
        "look for a box which happens to be red and tallest, and stop there",
        "box, red and tallest: that is where you should end up",
    }
    assert paraphrase(sgnutils.parse("cone"), "new phrasing") in {
        "look for a cone, and stop there",
        "cone: that is where you should end up",
    }


def test_word_states_are_mpnets_sixth_layer_whatever_the_padding(hub):
    from transformers import AutoModel, AutoTokenizer

    texts = ["head for the loftiest crimson cube", "box"]
    tokenizer = AutoTokenizer.from_pretrained(pretrained._MPNET)
    model = AutoModel.from_pretrained(pretrained._MPNET)
    theirs = model(**tokenizer("box", return_tensors="pt"), output_hidden_states=True)
    states, ours = theirs.hidden_states[6][0], pretrained.word_states(texts)[1]
    assert torch.allclose(ours[:3], states / states.norm(dim=1, keepdim=True), atol=1e-5)
    assert not ours[3:].any()
    encoder = make_language(ModelSettings(language="states"), {})
    assert torch.allclose(encoder.read(texts)[1], encoder.read(["box"])[0], atol=1e-4)


def test_no_training_wording_has_a_word_of_the_test():
    rng = Random(0)
    trained = {w for i in INSTRUCTIONS * 20 for w in language._words_in(varied(i, rng))}
    tested = {w for others in OTHER_WORDS.values() for other in others for w in other.split()}
    assert trained & tested == {"to", "the", "your", "most", "least", "tall", "shape"}
    stem = re.compile("near|furth|distan|high|loft|low|gold|spher|cub|cylind|conic")
    assert not [word for word in trained if stem.match(word)]


@pytest.mark.parametrize("encoder", ["sentence", "states"])
def test_varied_wordings_train_another_agent_and_resume_exactly(
    encoder, quickly_tested, tmp_path, fake_minilm
):

    def trained(name, wordings, **more):
        settings = quickly_tested.replace(language=encoder, wordings=wordings)
        return sgnutils.train(settings, tmp_path / name, progress=False, **more).policy.language

    with pytest.raises(KeyboardInterrupt):
        trained("stopped", 3, on_checkpoint=interrupt)
    one, whole, resumed = trained("one", 1), trained("whole", 3), trained("stopped", 3, resume=True)
    assert torch.equal(whole(TOKENS), resumed(TOKENS))
    assert not torch.allclose(whole(TOKENS), one(TOKENS))
    assert torch.allclose(whole(TOKENS), whole.read([str(i) for i in INSTRUCTIONS]), atol=1e-5)
    with pytest.raises(ValueError, match="needs wordings=1"):
        quickly_tested.replace(wordings=2)

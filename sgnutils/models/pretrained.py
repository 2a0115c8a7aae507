"""Models from the Hugging Face hub. They need the extra "pretrained", and a network once."""

import contextlib
import copy
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_WIDTH = 384
RESNET = "timm/resnet18.a1_in1k"
_BERT = "google-bert/bert-base-uncased"
_MPNET = "sentence-transformers/all-mpnet-base-v2"
_MPNET_LAYERS = 6  # of 12; later ones mix the words, and tell new synonyms apart less well
_INSTALL = 'in a checkout, run pip install -e ".[pretrained]"'


class PretrainedUnavailable(OSError):
    """A pretrained model, or the library that runs it, could not be loaded."""


@contextlib.contextmanager
def needing(model: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        fault = f"needs {error.name}" if error.name else f"cannot be loaded ({error})"
        raise PretrainedUnavailable(f"{model} {fault}: {_INSTALL}") from None
    except OSError as error:
        raise PretrainedUnavailable(
            f"{model} is not on this machine, and could not be downloaded: "
            f"{str(error).strip().partition(chr(10))[0]}"
        ) from error


def _download(model: str, file: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, file)  # so that a second use asks no server
    try:
        return cached if isinstance(cached, str) else hf_hub_download(model, file)
    except Exception as error:  # the hub passes on its HTTP library's errors, which are no OSError
        raise OSError(f"{type(error).__name__}: {error}") from error


def _weights(model: str) -> dict[str, Tensor]:
    from safetensors.torch import load_file

    return load_file(_download(model, "model.safetensors"))


def resnet_weights() -> dict[str, Tensor]:
    with needing(RESNET):
        return _weights(RESNET)


@functools.cache
def _sentence_model(name: str) -> tuple[Any, nn.Module]:
    with needing(name), torch.random.fork_rng(devices=[]):
        from tokenizers import Tokenizer
        from transformers import BertConfig, BertModel, MPNetConfig, MPNetModel

        file = _download(name, "config.json")
        model: Any
        if name == _MPNET:
            config = MPNetConfig.from_json_file(file)
            config.num_hidden_layers = _MPNET_LAYERS
            model = MPNetModel(config)
        else:
            model = BertModel(BertConfig.from_json_file(file))
        weights = {  # the first BERT was saved under older names
            key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): weight
            for key, weight in _weights(name).items()
        }
        model.load_state_dict({key: weights[key] for key in model.state_dict()})
        tokenizer = Tokenizer.from_file(_download(name, "tokenizer.json"))
    tokenizer.enable_padding()
    return tokenizer, model.eval()


@torch.no_grad()
def bert_vectors(texts: Sequence[str]) -> Tensor:
    """[texts, 768]: the mean of BERT's states over its layers and the words."""
    tokenizer, model = _sentence_model(_BERT)
    ids, means = [tokenizer.encode(text).ids for text in texts], torch.empty(len(texts), 768)
    for length in set(map(len, ids)):  # a batch for each length needs no padding
        places = [place for place, row in enumerate(ids) if len(row) == length]
        outputs = model(torch.tensor([ids[place] for place in places]), output_hidden_states=True)
        means[places] = torch.stack(outputs.hidden_states[1:]).mean(dim=(0, 2))
    return means


def _last_states(texts: Sequence[str], name: str) -> Tensor:
    tokenizer, model = _sentence_model(name)
    encoded = tokenizer.encode_batch(list(texts))
    real = torch.tensor([text.attention_mask for text in encoded])
    states = model(torch.tensor([text.ids for text in encoded]), real).last_hidden_state
    return states * real[:, :, None]


@torch.no_grad()
def sentence_vectors(texts: Sequence[str]) -> Tensor:
    """[texts, 384]: the mean of MiniLM's last layer, at length 1, as its authors define it."""
    return nn.functional.normalize(_last_states(texts, SENTENCE_MODEL).sum(dim=1))


@torch.no_grad()
def word_states(texts: Sequence[str]) -> Tensor:
    """[texts, pieces, 768]: MPNet's state for each piece of a word, at length 1. Padding is 0."""
    return nn.functional.normalize(_last_states(texts, _MPNET), dim=2)


@torch.no_grad()
def input_embeddings(words: Sequence[str]) -> Tensor:
    """[words, 384]: MiniLM's own word vectors. A word that it splits gets its pieces' mean."""
    tokenizer, model = _sentence_model(SENTENCE_MODEL)
    table: Any = model.get_submodule("embeddings.word_embeddings").weight
    pieces = (tokenizer.encode(word, add_special_tokens=False).ids for word in words)
    return torch.stack([table[ids].mean(dim=0) for ids in pieces])


def minilm_tokens(text: str) -> list[int]:
    return _sentence_model(SENTENCE_MODEL)[0].encode(text).ids


def trainable_minilm() -> tuple[nn.Module, nn.Module]:
    """A copy of its embeddings and its layers, to fine-tune. The table of words stays fixed."""
    model = copy.deepcopy(_sentence_model(SENTENCE_MODEL)[1])
    model.get_submodule("embeddings.word_embeddings").requires_grad_(False)
    return model.get_submodule("embeddings"), model.get_submodule("encoder")

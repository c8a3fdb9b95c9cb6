"""Tiny untrained encoders, saved as real ones are."""

import os
import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from tests.corpus import documents

_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


class Harmful:
    """Unpickling it makes a folder."""

    def __init__(self, made):
        self.made = str(made)

    def __reduce__(self):
        return os.mkdir, (self.made,)


def make_encoder(folder, kind="wordpiece", seed=0):
    """`wordpiece` splits as BERT does, and `bytes` as RoBERTa does."""
    texts = [document.text for document in documents()]
    if kind == "wordpiece":
        words = sorted({word.strip(".,") for text in texts for word in text.split()})
        characters = string.ascii_letters + string.digits + string.punctuation
        pieces = dict.fromkeys([*_SPECIAL, *words, *characters, *(f"##{each}" for each in characters)])
        tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=True)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        tokenizer.train_from_iterator(texts, trainers.BpeTrainer(special_tokens=_SPECIAL, initial_alphabet=alphabet))
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]").save_pretrained(folder)
    torch.manual_seed(seed)
    model = BertModel(
        BertConfig(
            vocab_size=tokenizer.get_vocab_size(),
            hidden_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=32,
            max_position_embeddings=64,
        )
    )
    model.embeddings.position_embeddings.weight.data.zero_()  # untrained, they would only be noise
    model.save_pretrained(folder)
    return folder


def make_flair_model(path, forward):
    from flair.data import Dictionary
    from flair.models import LanguageModel

    characters = Dictionary()
    for character in sorted({*"".join(document.text for document in documents()), "\n"}):
        characters.add_item(character)
    LanguageModel(characters, forward, hidden_size=12, nlayers=1, embedding_size=8).save(path)
    return str(path)

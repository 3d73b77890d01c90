"""Real pretrained models. A test that needs one is skipped where it cannot be had."""

import pytest

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RESNET = "microsoft/resnet-50"
ANSWERS = "google/flan-t5-small"


def require(name):
    import huggingface_hub

    try:
        huggingface_hub.hf_hub_download(name, "config.json")
        huggingface_hub.hf_hub_download(name, "model.safetensors")
    except Exception as error:  # noqa: BLE001  # each version of the client has its own
        pytest.skip(f"{name} cannot be downloaded: {type(error).__name__}")
    return name

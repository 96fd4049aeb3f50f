"""A real llama.cpp server on loopback. Its model is small enough to prove the protocol, and too
small to be right.
"""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import safetensors

from tests.servers import DIRECT, eventually, free_port

MODEL = "SmolLM2-135M-Instruct"
SOURCE_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
PRECISION = "Q8_0"


def model_file():
    """The model as GGUF, downloaded and converted on first use."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hindcast"
    cached = folder / f"{MODEL}-{PRECISION}.gguf"
    if not cached.exists():
        from huggingface_hub import snapshot_download

        source = Path(snapshot_download(f"HuggingFaceTB/{MODEL}", allow_patterns=SOURCE_FILES))
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            partial = Path(scratch) / cached.name
            convert(source, partial)
            partial.replace(cached)
    return cached


def convert(source, target):
    import gguf

    config = json.loads((source / "config.json").read_bytes())
    with contextlib.closing(gguf.GGUFWriter(target, "llama")) as writer:
        add_architecture(writer, config)
        add_tokenizer(writer, source, config)
        add_weights(writer, source, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


def add_architecture(writer, config):
    writer.add_name(MODEL)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, source, config):
    from gguf import TokenType

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in special else TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)  # The chat template already starts with it.
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])


def add_weights(writer, source, config):
    import gguf

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in sorted(safetensors.deserialize((source / "model.safetensors").read_bytes())):
        assert tensor["dtype"] == "BF16", f"{name} is {tensor['dtype']}, and only BF16 can be converted"
        # NumPy has no bfloat16, which is the upper half of a float32.
        weights = (np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16).view(np.float32)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates a head's first half against its second, and llama.cpp rotates neighbouring rows.
            weights = weights.reshape(-1, 2, head_size // 2, config["hidden_size"]).swapaxes(1, 2)
        weights = weights.reshape(tensor["shape"])
        kind = gguf.GGMLQuantizationType[PRECISION if weights.ndim == 2 else "F32"]
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


def is_healthy(address):
    with contextlib.suppress(OSError), DIRECT.open(f"{address}/health", timeout=10):
        return True
    return False


@contextlib.contextmanager
def llama_server():
    """The base URL of an OpenAI-compatible server that answers as MODEL."""
    program = shutil.which("llama-server")
    assert program, "llama-server is not on the PATH; conda-forge has it in the package llama.cpp"
    command = [program, "--model", model_file(), "--alias", MODEL, "--cache-prompt"]
    command += ["--threads", "2", "--parallel", "1", "--ctx-size", "4096"]
    # conda-forge's build has no half-precision instructions, so the default attention is several times slower.
    command += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], stdout=log, stderr=log)
        try:
            eventually(lambda: process.poll() is not None or is_healthy(address))
            if process.poll() is not None:
                log.seek(0)
                raise AssertionError(f"llama-server ended with status {process.returncode}:\n{log.read()[-2000:]}")
            yield f"{address}/v1"
        finally:
            process.kill()  # It has nothing to save.
            process.wait()

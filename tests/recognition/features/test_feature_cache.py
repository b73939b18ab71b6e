import shutil
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from motorium.memory import MemoryStore
from motorium.recognition import ColumnRecognizer, RecognitionModel, extract_motion_take
from motorium.recognition.features import feature_cache
from motorium.recognition.features.feature_cache import pack_arrays, unpack_arrays
from tests.recognition.motion_fixtures import generate_motion, generate_take


def build_model(directory):
    return RecognitionModel.from_memory(MemoryStore(directory).read(), ColumnRecognizer)


def list_entries(directory):
    return sorted(directory.glob("cache/*.study-*"))


@pytest.fixture
def extraction_spy(monkeypatch):
    spy = Mock(wraps=feature_cache.extract_feature_arrays)
    monkeypatch.setattr(feature_cache, "extract_feature_arrays", spy)
    return spy


@given(st.lists(arrays(np.float32, array_shapes(max_dims=3, min_side=0)), min_size=1, max_size=5))
def test_packed_arrays_round_trip(originals):
    unpacked = unpack_arrays(pack_arrays(originals).astype("<f8"))
    for actual, expected in zip(unpacked, originals, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_disk_cache_avoids_extraction_and_tolerates_corruption(writable_memory, extraction_spy):
    clip = generate_motion(9, "wave")
    shutil.rmtree(writable_memory / "cache")
    expected = build_model(writable_memory).recognizer.recognize(clip)
    for path in list_entries(writable_memory)[::2]:
        path.write_bytes(path.read_bytes()[:999])
    assert build_model(writable_memory).recognizer.recognize(clip) == expected
    extraction_spy.reset_mock()
    assert build_model(writable_memory).recognizer.recognize(clip) == expected
    extraction_spy.assert_not_called()


def test_additional_take_costs_one_extraction_without_disk_cache(extraction_spy):
    takes = [generate_take(seed, "wave") for seed in (1, 2, 3)]
    ColumnRecognizer({"wave": takes[:2]})
    ColumnRecognizer({"wave": takes})
    assert [call.args[0] for call in extraction_spy.call_args_list] == takes


def test_new_revision_extracts_only_the_added_take(writable_memory, extraction_spy):
    store = MemoryStore(writable_memory)
    RecognitionModel.from_memory(store.read(), ColumnRecognizer)
    shutil.rmtree(writable_memory / "cache")
    extraction_spy.reset_mock()
    memory = store.add_takes([extract_motion_take("wave", generate_motion(4, "wave"))])
    RecognitionModel.from_memory(memory, ColumnRecognizer)
    extraction_spy.assert_called_once()


def test_entries_of_removed_takes_are_pruned(writable_memory):
    build_model(writable_memory)
    entry_count = len(list_entries(writable_memory))
    MemoryStore(writable_memory).forget_entry("wave")
    build_model(writable_memory)
    assert len(list_entries(writable_memory)) == entry_count - 2 * 3  # Features and repetitions.


def test_new_feature_version_replaces_all_entries(writable_memory, monkeypatch):
    build_model(writable_memory)
    old_entries = list_entries(writable_memory)
    monkeypatch.setattr(feature_cache, "FEATURE_VERSION", feature_cache.FEATURE_VERSION + 1)
    build_model(writable_memory)
    new_entries = list_entries(writable_memory)
    assert len(new_entries) == len(old_entries)
    assert set(new_entries).isdisjoint(old_entries)

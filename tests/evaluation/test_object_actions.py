import json

import pytest

from motorium import Pipeline
from motorium.cli import main
from motorium.demo.kitchen import KitchenDemonstrator
from motorium.formats.label_index import read_label_index
from tests.helpers.recordings import write_scene_csvs


@pytest.mark.slow
def test_index_names_the_objects_for_teaching_and_evaluation(tmp_path, capsys):
    lines = ["file,action,subject,start,end,objects,object"]
    for seed, name in enumerate(("cup", "milk")):
        person, stem = KitchenDemonstrator(seed).approach(name), tmp_path / name
        first_stamp = person.duration_s
        for action, add_step in (("reach", person.reach), ("lift", person.lift)):
            span = f"{person.duration_s},{add_step(name).duration_s}"
            lines.append(f"{name}.csv,{action},{seed},{span},{name}.objects.csv,{name}")
        write_scene_csvs(stem, person.generate_frames(first_stamp))
    (index := tmp_path / "index.csv").write_text("\n".join(lines))

    assert not main(["evaluate", str(index), "--json", "--out", str(tmp_path / "confusion.png")])
    result = json.loads(capsys.readouterr().out)
    assert (result["confusion"], result["f1"]) == ([[2, 0], [0, 2]], 1.0)
    memory = Pipeline(tmp_path / "memory").teach_from_labels(read_label_index(index))
    assert [take.object_name for take in memory.interactions("lift")] == ["cup", "milk"]

import pytest

from motorium.utils.yaml_io import parse_yaml


@pytest.mark.parametrize("data", [b"a: !!bool x", b"a: !!timestamp x", b'a: !!int ""'])
def test_value_that_contradicts_its_tag_raises_value_error(data):
    with pytest.raises(ValueError, match="does not match its explicit tag"):
        parse_yaml(data)


def test_no_break_space_after_a_key_is_located_far_above_the_syntax_error():
    text = "urdf:\N{NO-BREAK SPACE}robot.urdf\n\n# The limbs.\n\nlimbs: {}\n"
    with pytest.raises(ValueError, match="line 1 has a tab or a no-break space"):
        parse_yaml(text.encode())

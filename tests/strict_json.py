"""Reading a command's output as any other language would."""

import json


def strict_json(text):
    """Return the one object that is all of `text`. Python alone takes NaN and Infinity for JSON."""

    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    found = json.loads(text, parse_constant=refuse)
    assert isinstance(found, dict)
    return found

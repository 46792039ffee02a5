from pydantic import Field

from camtrail_wire.toml_files import Table


class Door(Table):
    name: str
    """As it is written on the plan."""
    width_m: float = 1


class Gate(Door):
    leads_to: str = Field(alias="to")
    """A camera."""


def test_a_schema_has_the_text_under_each_field():
    fields = Gate.model_json_schema()["properties"]
    told = {name: field.get("description") for name, field in fields.items()}
    assert told == {"name": "As it is written on the plan.", "width_m": None, "to": "A camera."}

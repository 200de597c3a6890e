"""Recovered addresses, and the memory view, on programs that touch known bytes."""
from harness import build, collect, line_of, need_perf_event, plain_only, rows

ARRAYS = ("indexed", "walked", "stored", "locked")
PARTICLES = "sharing/particles.c"


def check_addresses(*flags):
    collect(build("sharing/addresses.c", *flags))
    fields = {row["field"]: row for row in rows("memory", "--by", "field") if row["samples"]}
    assert {name for name in fields if name.startswith(ARRAYS)} <= {f"{a}[].used" for a in ARRAYS}
    assert fields["locked[].used"]["reads"] == fields["locked[].used"]["writes"] > 10
    assert not any("unknown" in name for name in fields)
    return fields


def test_no_address_is_wrong_when_optimised():
    need_perf_event()
    fields = check_addresses("-O2")
    assert all(fields[f"{name}[].used"]["samples"] > 5 for name in ARRAYS), fields
    assert fields["stored[].used"]["reads"] == 0


@plain_only
def test_no_address_is_wrong_at_other_levels():
    need_perf_event()
    check_addresses("-O0")
    check_addresses("-O3", "-march=native")


def test_arrays_of_structures_show_their_hot_and_cold_fields():
    need_perf_event()
    collect(build(PARTICLES), options=["-a", "memory"])
    block = f"main (particles.c:{line_of(PARTICLES, 'calloc')})"
    assert {row["variable"] for row in rows("memory", "--top", "2")} == {"particles", block}
    for variable, array in (("particles", "particles[]"), (block, f"{block}: ions[]")):
        fields = rows("memory", "--by", "field", "--variable", variable)
        assert [(row["field"], row["offset"], row["samples"] > 0) for row in fields] == [
            (f"{array}.charge", 56, True), (f"{array}.position.x", 0, False),
            (f"{array}.position.y", 8, False), (f"{array}.label[]", 16, False)]
    reader, = rows("memory", "--function", "sum_charges", "--top", "1")
    assert reader["variable"] == "particles" and reader["writes"] == 0 and reader["pages"] > 5
    hot = rows("hotspots", "--by", "line", "--variable", "particles", "--function", "sum_charges")
    assert hot[0]["line"] == line_of(PARTICLES, "(void)all[")

import pytest

import fusion_core as fc
from fusion_core.flight.meaning import infer_tag, matches


@pytest.mark.parametrize(
    ("name", "unit", "tag"),
    [
        ("roll_cmd", "deg", "roll_command"),
        ("elevator_cmd", "deg", "command"),
        ("elevator_pos", "deg", "response"),
        ("left_aileron", "deg", "actuator"),
        ("motor_3", "%", "actuator"),
        ("motor_3_temp", "degC", "sensor"),
        ("E1 EGT2", "", "sensor"),
        ("max_temp", "degC", None),
        ("throttle", "%", None),
        ("ias_left", "kt", "airspeed"),
        ("AOA2", "deg", "angle_of_attack"),
        ("hydraulic_fault", "", "fault_flag"),
        ("MasterCaution", "", "fault_flag"),
        ("no_fault", "", None),
        ("default", "", None),
        ("gross_weight", "lb", "weight"),
        ("mass", "kg", "weight"),
        ("weight_on_wheels", "", None),  # recorders differ on which value means the ground
        ("is_landed", "", "on_ground"),
        ("GPSfix", "enum", "gps_fix"),
        ("altitude_valid", "", None),
        ("heading_reset_counter", "", "counter"),
        ("heading_var", "", "uncertainty"),
        ("bearing", "", "bearing"),
        ("bearing_temp", "", None),
        ("BrgVib2", "", None),
        ("alt_volts", "", None),
        ("pressure_alt", "", "altitude"),
    ],
)
def test_a_columns_name_and_unit_give_its_tag(name, unit, tag):
    assert infer_tag("data", name, unit) == tag


def test_a_glob_fits_the_end_of_a_name_and_brackets_are_literal():
    assert matches("recorder/attitude/Q[0]", ["nothing", "att*/q[0]"])
    assert not matches("recorder/attitude/q0", ["q[0]", "titude/q0"])
    assert not matches("recorder/attitude/q0", [])


def test_speed_is_ground_speed_only_in_airdatas_export(tmp_path):
    def tag(last):
        (path := tmp_path / f"{last}.csv").write_text(f"time (s),speed(mph),{last}\n0,1,a\n1,2,b\n")
        return fc.open_flight(path).channels["recorder/data/speed"].tag

    assert (tag("flycState"), tag("remark")) == ("ground_speed", None)

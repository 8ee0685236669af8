"""The parts of scripts/test --full. Each test is in the first part whose pattern its id has."""

import re

PARTS = {
    "patches-openmpi-4": r"source_build.*openmpi/4",
    "patches-openmpi-5": r"source_build.*openmpi/5",
    "patches-mpich-4.2": r"source_build.*mpich/4\.2",
    "patches-others": r"source_build|test_patch_validation",
    "packages-openmpi": r"test_rebuilt_packages.*openmpi",
    "packages-mpich": r"test_rebuilt_packages",
    "footprint-search": r"test_ten_minutes_of_generated",
    "footprint-large-openmpi": r"test_the_cases_leave_no_trace\[large.*openmpi",
    "footprint-large-mpich": r"test_the_cases_leave_no_trace\[large",
    "footprint-cases": r"test_footprint\.py",
    "footprint-rows-debian": r"has_the_same_footprint.*debian",
    "footprint-rows-openmpi": r"has_the_same_footprint.*openmpi",
    "footprint-rows-others": r"has_the_same_footprint",
    "file-search": r"test_ten_guarded_minutes",
    "explorers": r"explorer\.py|test_generated_programs_are_charged",
    "harm": r"harm/",
    "busy-cores": r"test_busy_cores",
    "repeats": r"test_forced_races|test_many_launches",
    "advice": r"test_advice",
    "reproducers": r"test_reproducers",
    "applications": r"test_applications",
    "rollout": r"test_rollout",
    "storage": r"test_storage",
    "hosts": r"test_across_hosts|test_other_hosts|test_sites",
    "old-releases": r"test_installations.*(openmpi-[34]|mpich-[34])",
    "new-releases": r"test_installations",
    "others": r"",
}


def part_of(test_id):
    return next(name for name, pattern in PARTS.items() if re.search(pattern, test_id))

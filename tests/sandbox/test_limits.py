import os
import shutil
import subprocess
import sys
import time
import tracemalloc

import pytest

from fairtrial.core.files import File, Workspace
from fairtrial.core.job import ASIDE, MIB, Job, Limits
from fairtrial.sandbox.launcher.census import Census, Process
from fairtrial.sandbox.launcher.messages import LaunchSpec
from fairtrial.sandbox.launcher.meter import Meter
from tests.support.sandboxes import python, shell


@pytest.mark.parametrize("fair", [True, False])
@pytest.mark.parametrize("script", ["sleep 100", "while :; do :; done", "kill -STOP $$"])
def test_time_runs_out_and_the_work_so_far_is_kept(either, script, fair):
    limits = Limits(seconds=0.4, fair_clock=fair)
    result = either.run(shell(f"echo a > f; echo b; {script}", limits=limits, track_changes=True))
    assert (result.exceeded, result.exit_code, result.signal) == ("time", None, None)
    if fair:
        assert (result.stdout, result.changes) == (b"b\n", {"f": File(b"a\n")})


def test_waiting_for_a_core_is_not_counted(either):
    core = min(os.sched_getaffinity(0))
    pin = f"import os, time; os.sched_setaffinity(0, [{core}])\n"
    spin = [sys.executable, "-S", "-c", pin + "while time.process_time() < 5: pass"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(4)]
    try:
        work = pin + "while time.process_time() < 0.3: pass"
        result = either.run(python(work, limits=Limits(seconds=0.7)))
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert result.ok
    assert result.seconds > 0.7


@pytest.mark.parametrize(("held_up", "exceeded"), [(True, None), (False, "time")])
def test_waiting_for_the_launcher_to_empty_a_pipe_is_not_counted(held_up, exceeded):
    order = LaunchSpec()
    vars(order).update(seconds=0.001, fair_clock=True, disk=None, memory=None, processes=None)
    meter = Meter(order)
    time.sleep(0.01)
    asleep = Process(2, 1, 2, memory=0, cpu=0, state="S")
    assert meter.exceeded(Census(2), [asleep], held_up) == exceeded


def test_memory_is_summed_over_processes(either):
    code = "import os, time; os.fork(); os.fork(); x = b'x' * (40 << 20); time.sleep(100)"
    assert either.run(python(code, limits=Limits(memory=100 * MIB))).exceeded == "memory"


def test_shared_pages_count_once(either):
    code = "import os, time; x = b'x' * (40 << 20); os.fork(); os.fork(); time.sleep(0.3)"
    assert either.run(python(code, limits=Limits(memory=100 * MIB))).ok


@pytest.mark.parametrize("argv", [["node", "-e", "1"], ["java", "-version"], ["go", "version"]])
def test_runtimes_that_reserve_address_space_run(confined, argv):
    if not shutil.which(argv[0]):
        pytest.skip(f"{argv[0]} is not installed")
    assert confined.run(Job(argv)).ok


@pytest.mark.parametrize("folder", [".", "$TMPDIR", "$HOME", "$ASIDE", "/dev/shm"])
def test_every_writable_folder_counts_as_disk(confined, folder):
    if folder == "/dev/shm" and confined.name != "bubblewrap":
        pytest.skip("a limit in docs/sandbox.md: it is the machine's own")
    script = f"for i in 1 2 3; do head -c 2000000 /dev/zero > {folder}/$i; done"
    job = shell(script, env={"ASIDE": ASIDE}, limits=Limits(disk=5 * MIB))
    assert confined.run(job).exceeded == "disk"


@pytest.mark.parametrize("start", ["exec >f", "exec >f; rm f"])
def test_a_file_that_fills_the_disk_stops_the_job(either, start):
    script = f"{start}; head -c 9000000 /dev/zero; sleep 100"
    assert either.run(shell(script, limits=Limits(disk=MIB))).exceeded == "disk"


def test_a_locked_folder_stays_locked_and_is_still_measured(confined):
    script = "mkdir d; exec >d/f; chmod 0 d; sleep .1; ls d || head -c 9000000 /dev/zero; sleep 9"
    assert confined.run(shell(script, limits=Limits(disk=MIB))).exceeded == "disk"


def test_given_files_are_free(either, tmp_path):
    (tmp_path / "big").write_bytes(b"x" * 3 * MIB)
    workspace = Workspace({"more": File(b"x" * 3 * MIB)}, tmp_path)
    assert either.run(shell("echo > f", workspace=workspace, limits=Limits(disk=MIB))).ok


def test_too_many_processes_stop_the_job(either):
    script = "for i in $(seq 40); do sleep 100 & done; wait"
    assert either.run(shell(script, limits=Limits(processes=10))).exceeded == "processes"


def test_a_flood_of_output_is_cut_and_the_program_runs_on(either):
    script = "echo first; head -c 200000000 /dev/zero; echo last; head -c 3000000 /dev/zero >&3"
    tracemalloc.start()
    result = either.run(shell(script, channel=True, limits=Limits(output=1000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.ok
    assert result.stdout.replace(b"\0", b"") == b"first\n\n[... 199999011 bytes cut ...]\nlast\n"
    assert len(result.channel) == 3000000
    assert peak < 30 * MIB

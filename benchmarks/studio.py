"""CPU load of the studio, and latency of its Stop button.

A running graph with 50 actions imitates a person who is tracked at 30 Hz. The browser is headless
Chromium.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from queue import SimpleQueue
from threading import Event, Thread

import numpy as np

from benchmarks.protocol import FRAME_RATE_HZ
from benchmarks.support.live_graph import (
    PROCESS_LAYOUTS,
    create_workspace,
    publish_skeletons,
    run_graph,
)
from benchmarks.support.options import create_parser
from benchmarks.support.process_usage import read_cpu_time_s
from benchmarks.support.tables import Row, print_table
from motorium.memory import MemoryStore
from motorium.ros.client import Client
from tests.studio.browser import StudioPage, launch_chromium, open_page, run_studio

MEASUREMENT_DURATION_S = 5
STARTUP_DELAY_S = 2  # Keeps the work of start-up out of the idle load.
STOP_COUNT = 7
TRAJECTORY_TIMEOUT_S = 30
SETTLING_DELAY_MS = 1000  # For the robot to start moving, or to come to rest.
CLICK_STOP_JS = "document.querySelector('.stop').click(), Date.now() / 1000"  # Returns the time.


@contextmanager
def run_tracker(client: Client) -> Iterator[None]:
    """Publish skeletons from a thread while the context is active."""
    stop_event = Event()
    thread = Thread(target=publish_skeletons, args=(client, 1 / FRAME_RATE_HZ, stop_event.is_set))
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()


def measure_load(scenario: str, pid: int, studio: StudioPage | None = None) -> Row:
    """Return the CPU load of process `pid`, and the rate of 3D frames that `studio` receives."""
    messages: list[str | bytes] = []
    if studio:
        # Playwright cannot wrap a built-in method as a handler.
        studio.socket.on("framereceived", lambda message: messages.append(message))
    start_cpu_s, start_time = read_cpu_time_s(pid), time.monotonic()
    if studio:
        studio.page.wait_for_timeout(1000 * MEASUREMENT_DURATION_S)  # Also dispatches its events.
    else:
        time.sleep(MEASUREMENT_DURATION_S)
    elapsed_s = time.monotonic() - start_time
    cpu_load = (read_cpu_time_s(pid) - start_cpu_s) / elapsed_s
    frame_rate_hz = sum("focus" in str(message) for message in messages) / elapsed_s
    return scenario, f"{cpu_load:.1%} of a core, 3D at {frame_rate_hz:.1f} Hz"


def measure_stop_latencies_ms(client: Client, studio: StudioPage, action: str) -> list[float]:
    """Return the latencies from a click on Stop to the braking trajectory."""
    arrival_times: SimpleQueue[float] = SimpleQueue()
    client.on_trajectory(lambda _: arrival_times.put(time.time()))
    latencies_ms = []
    for _ in range(STOP_COUNT):
        client.enable()
        client.perform(action, repeat=3, wait=False)
        arrival_times.get(timeout=TRAJECTORY_TIMEOUT_S)
        studio.page.wait_for_timeout(SETTLING_DELAY_MS)
        click_time = studio.page.evaluate(CLICK_STOP_JS)
        latencies_ms.append(1e3 * (arrival_times.get(timeout=TRAJECTORY_TIMEOUT_S) - click_time))
        studio.wait_for_text(".caption.robot", "Stopped")
        studio.page.wait_for_timeout(SETTLING_DELAY_MS)
    return latencies_ms


def iter_rows() -> Iterator[Row]:
    with (
        create_workspace() as workspace,
        run_graph(workspace, PROCESS_LAYOUTS["motorium up"]) as (client, _),
    ):
        start_time = time.monotonic()
        with run_studio() as (url, pid):
            yield "Start-up", f"{time.monotonic() - start_time:.1f} s"
            time.sleep(STARTUP_DELAY_S)
            yield measure_load("No page, no person", pid)
            with run_tracker(client):
                yield measure_load("No page, person tracked", pid)
            with launch_chromium() as browser, open_page(browser, url, scale=0.25) as studio:
                with run_tracker(client):
                    studio.wait_for_transient_text("Action detected")
                    yield measure_load("One page, person tracked", pid, studio)
                client.set(imitate=False)
                client.stop()
                studio.wait_for_text(".caption.person", "No person tracked")
                yield measure_load("One page, no person", pid, studio)
                action = MemoryStore(workspace / "memory").read().performable_names[0]
                latencies_ms = measure_stop_latencies_ms(client, studio, action)
    median_ms, max_ms = np.percentile(latencies_ms, [50, 100])
    title = f"{STOP_COUNT} clicks on Stop, until braking: median / maximum"
    yield title, f"{median_ms:.0f} / {max_ms:.0f} ms"


def main() -> None:
    options = create_parser(__doc__).parse_args()
    with closing(iter_rows()) as rows:
        title = f"The studio, with each load over {MEASUREMENT_DURATION_S} s"
        print_table(title, ["Measure", "Result"], islice(rows, 2 if options.quick else None))


if __name__ == "__main__":
    main()

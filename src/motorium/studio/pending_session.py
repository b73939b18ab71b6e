"""The studio's state until a graph has named the memory and the robot of its session."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from motorium.errors import MotoriumError, SilenceError
from motorium.studio.session import StudioSession
from motorium.studio.view_state import NO_GRAPH_MESSAGE

_RETRY_PERIOD_S = 1.0  # Prompt enough for a user who repairs the cause of a failure.


class PendingSession:
    """Calls `create_session`, which blocks on the graph, in the background until it succeeds.

    Attributes:
        session: The result, or None until then.
        message: Why there is no session yet.
    """

    def __init__(
        self, create_session: Callable[[], StudioSession], stop_robot: Callable[[], None]
    ) -> None:
        self.session: StudioSession | None = None
        self.message = NO_GRAPH_MESSAGE
        self._stop_robot = stop_robot
        self._stop_executor = ThreadPoolExecutor()
        threading.Thread(target=self._retry_creation, args=(create_session,), daemon=True).start()

    async def stop(self) -> None:
        """Stop the robot, which may be moving even though no session can be created."""
        await asyncio.wrap_future(self._stop_executor.submit(self._stop_robot))

    def _retry_creation(self, create_session: Callable[[], StudioSession]) -> None:
        while self.session is None:
            try:
                self.session = create_session()
            except MotoriumError as error:
                self.message = NO_GRAPH_MESSAGE if isinstance(error, SilenceError) else str(error)
                time.sleep(_RETRY_PERIOD_S)

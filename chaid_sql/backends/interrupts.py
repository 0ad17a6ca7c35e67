"""Make Ctrl-C stop a statement on the server, and leave its connection fit for cleaning up."""

import signal
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")

_ATTEMPTS, _PAUSE = 20, 0.5


def in_background(action: Callable[[], Result], cancel: Callable[[], object]) -> Result:
    """Run a blocking call in a thread. There it neither hides Ctrl-C nor is cut short in the middle of a reply."""
    outcome: Future[Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=work, name="chaid_sql", daemon=True).start()
        # On Windows an endless wait cannot be interrupted.
        while not wait([outcome], _PAUSE).done:
            pass
    except BaseException:
        # A request to cancel is lost if it reaches the server before the statement does.
        for _ in range(_ATTEMPTS):
            if outcome.done():
                break
            with suppress(Exception):
                cancel()
            wait([outcome], _PAUSE)
        raise
    return outcome.result()


def in_foreground(action: Callable[[], Result], cancel: Callable[[], object]) -> Result:
    """Run a blocking call that must stay in its thread, while another listens for Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        return action()
    listening, signalled = socket.socketpair()
    signalled.setblocking(False)

    def listen() -> None:
        while numbers := listening.recv(64):
            if signal.SIGINT in numbers and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                cancel()

    listener = threading.Thread(target=listen, name="chaid_sql", daemon=True)
    listener.start()
    previous = signal.set_wakeup_fd(signalled.fileno())
    try:
        try:
            return action()
        finally:
            signal.set_wakeup_fd(previous)
    finally:
        # The interrupt may have been raised in the inner block before that could run.
        signal.set_wakeup_fd(previous)
        signalled.close()
        listener.join()
        listening.close()

"""One snapshot for a whole call, on a connection that the user's own code may write to meanwhile.

A progress function or another thread can write inside the transaction that holds the snapshot. So that transaction is
never rolled back: it is committed, or left open if it holds writes that the user has yet to commit.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from chaid_sql.backends.base import Engine, unique_name
from chaid_sql.model.errors import ChaidError

WOULD_COMMIT = "Creating a table here would commit your open transaction. Commit it or roll it back first."


class SnapshotEngine(Engine):
    """An engine on which a transaction sees the data as it was when the transaction began."""

    # The open transaction is one that we began.
    began = False
    _is_held = False

    def _begin(self) -> bool:
        """Begin a transaction with one snapshot and return True, or return False if a transaction is open."""
        raise NotImplementedError

    def _user_has_written(self) -> bool:
        """Say whether the transaction that we began holds writes other than ours."""
        raise NotImplementedError

    def _apply_settings(self) -> None:
        """Change settings for the open transaction."""

    def _restore_settings(self) -> None:
        """Undo ``_apply_settings`` in a transaction that stays open."""

    def _survives_errors(self) -> bool:
        """Say whether a failed statement leaves the rest of its transaction intact."""
        return True

    def _autocommits(self) -> bool:
        return self.driver.autocommits

    def _start(self) -> None:
        if not self.stays_open:
            self.cleanup.enter_context(self._transaction())

    @contextmanager
    def _statement(self) -> Iterator[None]:
        with super()._statement():
            if self._is_held:
                yield
            else:
                with self._transaction():
                    yield

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.began, self._is_held, succeeded = False, True, False
        try:
            with self.translating_errors():
                self.began = self._begin()
            self._apply_settings()
            yield
            succeeded = True
        finally:
            self._finish(keeps_table=self.writes and succeeded)
            self._is_held = False

    def resume(self) -> None:
        if not self._is_held:
            return
        with self.translating_errors():
            # The user takes such a write to be safe already, and a failure of ours must not take it along.
            is_urgent = self.began and (self._autocommits() or not self._survives_errors())
            if is_urgent and self._user_has_written():
                self.commit(must_succeed=True)
            if self._begin():
                self.began = True
                self._apply_settings()

    def _finish(self, *, keeps_table: bool) -> None:
        if self.began and (keeps_table or not self._awaits_users_commit()):
            self.commit(must_succeed=keeps_table)
        else:
            self._restore_settings()

    def _awaits_users_commit(self) -> bool:
        # This fails if the connection is lost or the transaction aborted.
        with suppress(Exception):
            return not self._autocommits() and self._user_has_written()
        return False

    def _end_transaction(self, statement: str, method: Callable[[], object]) -> None:
        with self.translating_errors():
            if self.driver.autocommits:
                self.control(statement)
            else:
                method()

    def run_together(self, statements: Sequence[str]) -> None:
        savepoint = f"SAVEPOINT {unique_name()}"
        self.control(savepoint)
        try:
            for statement in statements:
                self.run(statement)
        except BaseException:
            with suppress(ChaidError):
                self.control(f"ROLLBACK TO {savepoint}")
            raise
        finally:
            with suppress(ChaidError):
                self.control(f"RELEASE {savepoint}")

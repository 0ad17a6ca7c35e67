"""Run the explorer from start to finish, for ``Tree.explore`` and for the command."""

from pathlib import Path
from typing import TypeVar, cast

from chaid_sql.explorer.editor import Editor, OpenData
from chaid_sql.explorer.history import EditableTree
from chaid_sql.explorer.script import Script
from chaid_sql.explorer.serving import serve
from chaid_sql.model.files import PathLike

AnyTree = TypeVar("AnyTree", bound=EditableTree)


def explore(
    tree: AnyTree, data: OpenData | None, script: Script, *, save: PathLike | None, port: int, open_browser: bool
) -> AnyTree:
    """Serve the page until the user finishes, and return the tree as they left it. ``save`` is where it is saved."""
    editor = Editor(tree, data, script, None if save is None else Path(save))
    # A source that is not the tree's own should fail here, and not on the page.
    editor.groups(tree.model, tree.model.root)
    serve(editor, port=port, open_browser=open_browser)
    if editor.history.done:
        # Printed before saving, so that the edits outlive a failure to save.
        print(f"\nThis Python repeats your edits:\n\n{script.text(editor.history.edits)}")
    if save is not None:
        if editor.saved is not editor.history.tree:
            editor.save()
        print(f"Saved {save}")
    return cast(AnyTree, editor.history.tree)

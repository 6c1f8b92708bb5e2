"""What a Python file defines, and which of those definitions some code can reach.

Only those count as that code. So a comment, another algorithm or a larger design in the same file changes nothing.
"""

import ast
import hashlib
import symtable
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

_LOOK_UP_BY_NAME = {"getattr", "globals", "vars", "eval", "exec", "import_module", "__dict__", "attrgetter"}

Tree = TypeVar("Tree", bound=ast.AST)


@dataclass
class Definition:
    """All statements at the top of a file that bind or change one name.

    Attributes:
        names: the global names that they use.
        attributes: the attributes, imported names and short texts in them, any of which may name a definition in
            another file.
        imports: the modules that they import, with leading dots where the import is relative.
    """

    source: str = ""
    names: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)

    @property
    def digest(self) -> str:
        """It ignores comments, docstrings and layout."""
        return hashlib.sha256(self.source.encode(errors="backslashreplace")).hexdigest()[:32]


def without_docstrings(tree: Tree) -> Tree:
    """The same tree, in which bare texts are empty."""
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        if isinstance(body, list):
            is_text = [isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant) for line in body]
            body[:] = [line for line, skip in zip(body, is_text, strict=True) if not skip] or [ast.Pass()]
    return tree


def definitions_in(source: bytes) -> dict[str, Definition]:
    """By name. Statements that define nothing are under "". Raises SyntaxError or ValueError if it is no Python."""
    found: dict[str, Definition] = {}
    imported: set[str] = set()
    for statement in _statements(without_docstrings(ast.parse(source)).body):
        text, bound = ast.unparse(statement), set(_bound_by(statement, imported))
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imported |= bound
        names, attributes, imports = _globals_in(text), set(_attributes_in(statement)), set(_imports_in(statement))
        for name in bound or [""]:
            definition = found.setdefault(name, Definition())
            definition.source += text + "\n"
            definition.names |= names
            definition.attributes |= attributes
            definition.imports |= imports
    return found


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With one statement for each imported name, and with a script's main block opened up."""
    for statement in body:
        if isinstance(statement, ast.Import):
            yield from (ast.Import([alias]) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield from (ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names)
        elif isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test):
            yield from _statements(statement.body)
        else:
            yield statement


def _bound_by(node: ast.AST, imported: set[str]) -> Iterator[str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.Name(ctx=ast.Store()):
            yield node.id
        case ast.Attribute(ctx=ast.Store(), value=ast.Name(id=owner)):  # settings.rate = 2
            yield node.attr if owner in imported else owner
        case ast.Subscript(ctx=ast.Store(), value=ast.Name(id=owner) | ast.Attribute(value=ast.Name(id=owner))):
            yield owner  # SETTINGS["rate"] = 2, or os.environ["RATE"] = "2"
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=owner)))) if owner not in imported:
            yield owner  # SETTINGS.update(rate=2)
        case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound_by(child, imported)


def _globals_in(text: str) -> set[str]:
    found, scopes = set(), [symtable.symtable(text, "", "exec")]
    while scopes:
        scope = scopes.pop()
        found |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()}
        scopes += scope.get_children()
    return found


def _attributes_in(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.alias):
            yield node.name
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.isidentifier():
            yield node.value


def _imports_in(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from (module + ("." if node.module else "") + alias.name for alias in node.names)


def reachable(
    files: Mapping[str, Mapping[str, Definition]], roots: Mapping[str, set[str]], script: str | None
) -> set[tuple[str, str]]:
    """The (file, name) that the `roots` of each file may use. Nothing reaches into the `script` from outside.

    An attribute counts for every other file that defines its name. Where code looks names up at run time, every
    definition outside the script counts.
    """
    modules = [file for file in files if file != script]
    found: set[tuple[str, str]] = set()
    waiting = [(file, Definition(names=names, attributes=names)) for file, names in roots.items() if file in files]
    while waiting:
        home, user = waiting.pop()
        foreign = user.attributes | (user.names - files[home].keys())
        used = {(home, name) for name in user.names & files[home].keys()}
        used |= {(file, name) for file in modules if file != home for name in foreign & files[file].keys()}
        if foreign & _LOOK_UP_BY_NAME:
            used |= {(home, name) for name in user.attributes & files[home].keys()}
            used |= {(file, name) for file in modules for name in files[file] if name and file != home}
        waiting += [(file, files[file][name]) for file, name in used - found]
        found |= used
    return found

"""An interpreter for the programs that give statements their meaning.

A program is a Python expression, but Python never runs it. Each node of its syntax tree that is
on the whitelist becomes a small function of the names in scope, and any other node is refused.
"""

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from sgnrelated.lilgym.meanings import CONSTANTS, FUNCTIONS, Holder, scene
from sgnrelated.lilgym.pictures import Picture
from sgnutils.checked import suggestion

LONGEST_PROGRAM = 5000  # characters

_Step = Callable[[dict[str, Any]], Any]
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
    ast.Add: operator.add,
    ast.Mod: operator.mod,
}


@functools.lru_cache(maxsize=8192)
def compile_program(text: str) -> Callable[[Picture], bool]:
    """A function that tells whether the program holds of a picture."""
    if len(text) > LONGEST_PROGRAM:
        raise ValueError(f"a program has at most {LONGEST_PROGRAM:,} characters")
    try:
        step = _compiled(ast.parse(text.strip(), mode="eval").body, {"all_boxes", "all_items"})
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"the program cannot be read as one expression: {error}") from None

    def holds(picture: Picture) -> bool:
        try:
            value = step(scene(picture))
        except (TypeError, ValueError, AttributeError, LookupError, ZeroDivisionError) as error:
            raise ValueError(f"the program {text.strip()[:80]!r} failed: {error}") from None
        if not isinstance(value, bool):
            raise ValueError(f"the program {text.strip()[:80]!r} gave neither True nor False")
        return value

    return holds


def _compiled(node: ast.AST, scope: set[str]) -> _Step:
    def each(*nodes: Any) -> list[_Step]:
        return [_compiled(child or ast.Constant(None), scope) for child in nodes]

    match node:
        case ast.Constant(int() | None as value):
            return lambda names: value
        case ast.Name(name) if name in scope:
            return operator.itemgetter(name)
        case ast.Name(name) if name in FUNCTIONS:
            return lambda names: FUNCTIONS[name]
        case ast.Name(name):
            hint = suggestion(name, [*FUNCTIONS, *scope], "it is not on the whitelist")
            raise ValueError(f"a program cannot use the name {name!r}: {hint}")
        case ast.Attribute(ast.Name(kind), name) if name in map(str.upper, CONSTANTS.get(kind, ())):
            constant = name.lower()
            return lambda names: constant
        case ast.Attribute(ast.Name(kind), name) if kind in CONSTANTS:
            hint = suggestion(name, map(str.upper, CONSTANTS[kind]))
            raise ValueError(f"a program cannot use {kind}.{name}: {hint}")
        case ast.Attribute(owner, "box" | "is_tower" as name):  # one program forgets the call
            return _call(operator.attrgetter(name), each(owner))
        case ast.Call(ast.Attribute(owner, "all_items_in_box" | "is_tower" as name), [], []):
            return _call(getattr(Holder, name), each(owner))
        case ast.Call(ast.Name(name), arguments, keywords) if name in FUNCTIONS:
            return _call(FUNCTIONS[name], each(*arguments), keywords, scope)
        case ast.Call(function):
            each(function)  # which names the cause, if it is an unknown name or attribute
        case ast.Attribute(_, name):
            raise ValueError(f"a program cannot use the attribute {name!r}")
        case ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, []), body):
            result = _compiled(body, scope | {name})
            return lambda names: lambda value: result(names | {name: value})
        case ast.BoolOp(ast.And(), values):
            return functools.reduce(lambda a, b: lambda n: a(n) and b(n), each(*values))
        case ast.BoolOp(ast.Or(), values):
            return functools.reduce(lambda a, b: lambda n: a(n) or b(n), each(*values))
        case ast.UnaryOp(ast.Not(), operand):
            return _call(operator.not_, each(operand))
        case ast.UnaryOp(ast.USub(), operand):
            return _call(operator.neg, each(operand))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            if type(sign) not in _OPERATORS:
                raise ValueError(f"a program cannot use the operator {type(sign).__name__}")
            return _call(_OPERATORS[type(sign)], each(left, right))
        case ast.Compare(left, [sign, *signs], [middle, *others]):
            both = ast.Compare(left, [sign], [middle]), ast.Compare(middle, signs, others)
            return _compiled(ast.BoolOp(ast.And(), list(both)), scope)
        case ast.List(members):
            return _call(lambda *values: list(values), each(*members))
        case ast.Set(members):
            return _call(lambda *values: set(values), each(*members))
        case ast.Subscript(members, index):
            return _call(operator.getitem, each(members, index))
        case ast.Slice(lower, upper, stride):
            return _call(slice, each(lower, upper, stride))
    raise ValueError(f"a program cannot use {type(node).__name__}, as in {ast.unparse(node)[:80]}")


def _call(function: Any, steps: list[_Step], keywords: Any = (), scope: Any = None) -> _Step:
    if unknown := [word.arg or "**" for word in keywords if word.arg not in ("side", "key")]:
        raise ValueError(f"a program cannot use the keyword {unknown[0]!r}")
    named = {word.arg: _compiled(word.value, scope) for word in keywords}
    match steps:  # the common cases, without a loop
        case [a] if not named:
            return lambda names: function(a(names))
        case [a, b] if not named:
            return lambda names: function(a(names), b(names))
    return lambda names: function(
        *(step(names) for step in steps), **{key: step(names) for key, step in named.items()}
    )

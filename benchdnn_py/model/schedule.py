"""Turns a graph into steps for one library: kernels, reorders between them, and the memory that they share."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from benchdnn_py.core.attr import Binary, Sum
from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Dims
from benchdnn_py.core.tags import LETTERS
from benchdnn_py.dnnl.layout import tag_of
from benchdnn_py.dnnl.library import Library
from benchdnn_py.dnnl.primitive import Primitive, Slot
from benchdnn_py.drivers.reorder import Reorder
from benchdnn_py.model.arena import Storage, lay_out
from benchdnn_py.model.builder import padded
from benchdnn_py.model.graph import Graph, Node, View
from benchdnn_py.model.negotiate import Choice, Negotiator, is_slow
from benchdnn_py.model.operator import Operator
from benchdnn_py.model.placement import Placed, is_same_memory, slot_of


class Policy(NamedTuple):
    dt: str = "f32"
    skipped: tuple[str, ...] = ()
    threads: int = 1
    own_threads: Callable[[Node], int] = lambda node: 0  # 0 for a layer that has no count of its own
    impl_filter: tuple[tuple[str, ...], ...] = ()
    numpy_only: bool = False


@dataclass
class Step:
    """One thing that runs. With no primitive, Python runs it."""

    node: Node  # as negotiated
    primitive: Primitive | None = None
    # The arguments in the network's memory. The others are constants, or arrays on the NumPy side.
    reads: dict[str, Placed] = field(default_factory=dict)
    writes: dict[str, Placed] = field(default_factory=dict)
    threads: int = 1
    runs_operator: bool = False  # a plug-in's own code, and not its reference

    @property
    def overwritten(self) -> list[str]:
        """The arguments that it reads from memory that it writes."""
        written = {placed.storage for placed in self.writes.values()}
        return [arg for arg, placed in self.reads.items() if placed.storage in written]


class Schedule:
    """Nothing is allocated and no kernel is generated, so a schedule is cheap to try."""

    def __init__(self, library: Library, graph: Graph, policy: Policy) -> None:
        self.library, self.graph, self.policy = library, graph, policy
        self.steps: list[Step] = []
        self.given: dict[str, Placed] = {}  # inputs and constants in memory that no step overwrites
        self.intermediates: list[Storage] = []
        self._negotiator = Negotiator(library, policy.impl_filter)
        self._placed: dict[str, list[Placed]] = {}  # each value where it was written, then its copies
        self._workspace_tags: dict[str, str] = {}
        self._reorders = Counter[str]()  # by the layer that they are for
        self._threads = policy.threads
        self.views = {node.result: node for node in graph.nodes if isinstance(node.kernel, View)}
        self._roots: dict[str, str] = {}
        for value, view in self.views.items():
            self._roots[value] = self.root(view.inputs["src"])
        self._readers = {value: node for node in graph.nodes for value in node.reads}
        self._uses_left = Counter(map(self.root, graph.uses().elements()))
        for node in graph.nodes:
            self._threads = policy.own_threads(node) or policy.threads
            library.set_threads(self._threads)
            self._uses_left.subtract(map(self.root, node.reads))
            self._add(node)
        library.set_threads(policy.threads)
        self._threads = policy.threads
        writers = {value: node.name for value, node in graph.producers().items()}
        self.results = {
            value: self._plain(value, f"{writers.get(value, 'input')}:output")
            for value in graph.outputs.values()
            if self._is_dense(value) and value not in graph.constants
        }
        for placed in self.results.values():
            placed.storage.last = len(self.steps)
        self.arena_bytes = lay_out(self.intermediates, reuse="reuse" not in policy.skipped)

    def root(self, value: str) -> str:
        """The value that `value` is a view of, or itself."""
        return self._roots.get(value, value)

    @property
    def peak_bytes(self) -> int:
        """Of the intermediates: the arena, and the most that the NumPy side holds where sizes are known."""
        last = {value: index for index, step in enumerate(self.steps) for value in step.node.reads}
        last |= dict.fromkeys(self.graph.outputs.values(), len(self.steps))
        changes = Counter[int]()
        for index, step in enumerate(self.steps):
            for arg, value in step.node.outputs.items():
                if arg not in step.writes:
                    changes[index] += self.graph.spec(value).nbytes
                    changes[last.get(value, index) + 1] -= self.graph.spec(value).nbytes
        held = most = 0
        for index in range(len(self.steps)):
            held += changes[index]
            most = max(most, held)
        return self.arena_bytes + most

    def _is_dense(self, value: str) -> bool:
        return not self.policy.numpy_only and not self.graph.obstacle(value)

    def _add(self, node: Node) -> None:
        if self.policy.numpy_only:
            self._add_on_numpy(node)
        elif isinstance(node.kernel, View):
            self._add_view(node, node.kernel)
        elif isinstance(node.kernel, Operator) and all(map(self._is_dense, node.writes)):
            self._add_operator(node, node.kernel)
        elif not node.driver:
            self._add_on_numpy(node)
        elif not self._add_primitive(node):
            self._add_on_numpy(node.but(reason=f"oneDNN {self.library.version_text} has no kernel for it"))
        elif "layouts" in self.policy.skipped:
            for value in filter(self._is_dense, node.writes):
                first = self._placed[value][0].slot.layout
                self._placed[value] = [self._fetch(value, slot_of(self.library, first.dims, first.dt), node.name)]

    def _add_view(self, node: Node, view: View) -> None:
        source = node.inputs["src"]
        if view.permutation:
            turned = self._as(source, self.graph.dims(source), node.name).transposed(self.library, view.permutation)
            self._placed[node.result] = [turned]
        else:  # reshaped when it is read, since the reader may want yet other dims
            self._placed[node.result] = self._copies(source)

    def _add_on_numpy(self, node: Node) -> None:
        reads = {
            arg: self._plain(value, node.name)
            for arg, value in node.inputs.items()
            if self._is_dense(value) and value not in self.graph.constants
        }
        dense = {arg: value for arg, value in node.outputs.items() if self._is_dense(value)}
        self._append(Step(node, reads=reads), {arg: self._plain_slot(value) for arg, value in dense.items()})

    def _add_operator(self, node: Node, operator: Operator) -> None:
        graph, library, first = self.graph, self.library, node.input(0)
        dims = padded(graph.dims(first if self._is_dense(first) else node.result), 1)
        dt = self.policy.dt if self.policy.dt in operator.types else operator.types[0]
        offers = [tag for tag in operator.layouts if _fits(tag, len(dims))] or ["abx"]
        if self._is_dense(first):
            present = self._as(first, dims, node.name).slot.layout
            offers.sort(key=lambda tag: not is_same_memory(slot_of(library, dims, present.dt, tag).layout, present))

        def slot(value: str) -> Slot:
            own = padded(graph.dims(value), 1)
            return slot_of(library, own, dt, offers[0] if len(own) == len(dims) else "abx")

        reads = {arg: self._fetch(v, slot(v), node.name) for arg, v in node.inputs.items() if self._is_dense(v)}
        slots = {arg: slot(value) for arg, value in node.outputs.items() if value}
        is_inplace = operator.inplace and "0" in reads and "0" in slots and self._may_overwrite(node, "0")
        overwrites = {"0": "0"} if is_inplace and slots["0"].layout == reads["0"].slot.layout else {}
        self._append(Step(node, reads=reads, runs_operator=True), slots, overwrites)

    def _add_primitive(self, node: Node) -> bool:
        if (workspace := node.inputs.get("workspace")) and workspace not in self._workspace_tags:
            return False
        if threads := self.policy.own_threads(node):
            node = node.with_options(ctx_init=threads, ctx_exe=threads)
        summed = self._with_sum(node)
        if summed and (choice := self._choose(summed)) and not is_slow(choice):
            node = summed
        elif not (choice := self._choose(node)):
            return False
        choice = self._in_place(node, choice)
        node, primitive = node.but(kernel=choice.problem), choice.primitive
        slots, plan = primitive.slots, primitive.descriptor.plan
        overwrites = {**plan.inplace, **({"dst": "dst"} if plan.attr.sum else {})}
        reads = {
            arg: self._placed[value][0] if arg == "workspace" else self._fetch(value, slots[arg], node.name)
            for arg, value in node.inputs.items()
            if arg in slots and value not in self.graph.constants
        }
        if "workspace" in node.outputs:
            self._workspace_tags[node.outputs["workspace"]] = node.problem.tag
        self._append(Step(node, primitive, reads), {arg: slots[arg] for arg in node.outputs}, overwrites)
        return True

    def _choose(self, node: Node) -> Choice | None:
        tensors = node.problem.plan().tensors
        tags = {
            arg: self._as(value, tensors[arg].dims, node.name).simplest_tag(self.library)
            for arg, value in node.inputs.items()
            if arg in tensors and value not in self.graph.constants
        }
        if "workspace" in node.inputs:
            tags["workspace"] = self._workspace_tags[node.inputs["workspace"]]
        # A result that is only transposed is best written so that the transposition is row-major.
        reader = self._readers.get(node.result)
        order = reader.kernel.permutation if reader and isinstance(reader.kernel, View) else None
        if order and node.driver == "matmul" and self.graph.dims(node.result) == tensors["dst"].dims:
            tags["next"] = "".join(LETTERS[axis] for axis in order)
        return self._negotiator.choose(node.problem, tags)

    def _with_sum(self, node: Node) -> Node | None:
        """The node adding into its addend's memory, if that is needed no more."""
        attr, arg = node.problem.attr, "post_op0:src1"
        if node.driver not in ("conv", "deconv", "matmul") or arg not in node.inputs:
            return None
        if attr.post_ops[0] != Binary("add", self.policy.dt, "per_tensor") or not self._may_overwrite(node, arg):
            return None
        inputs = {"dst" if each == arg else each: value for each, value in node.inputs.items()}
        return node.with_options(attr=attr._replace(post_ops=(Sum(), *attr.post_ops[1:]))).but(inputs=inputs)

    def _in_place(self, node: Node, choice: Choice) -> Choice:
        output, source = ("dst", "src") if "dst" in node.outputs else ("diff_src", "diff_dst")
        slots = choice.primitive.slots
        if not hasattr(choice.problem, "inplace") or slots[output].layout != slots[source].layout:
            return choice
        problem = node.but(kernel=choice.problem).with_options(inplace=True).problem
        return (self._may_overwrite(node, source) and self._negotiator.offer(problem)) or choice

    def _may_overwrite(self, node: Node, arg: str) -> bool:
        root = self.root(node.inputs[arg])
        is_given = root in self.graph.constants or root in self.graph.inputs
        is_last = not self._uses_left[root] and list(map(self.root, node.reads)).count(root) == 1
        return is_last and not is_given and "inplace" not in self.policy.skipped

    def _append(self, step: Step, slots: Mapping[str, Slot], overwrites: Mapping[str, str] | None = None) -> None:
        index, step.threads = len(self.steps), self._threads
        for placed in step.reads.values():
            placed.storage.last = index
        for arg, slot in slots.items():
            if overwrites and arg in overwrites:
                storage = step.reads[overwrites[arg]].storage
            else:
                self.intermediates.append(storage := Storage(slot.layout.nbytes, index, index))
            step.writes[arg] = Placed(storage, slot)
            self._placed.setdefault(step.node.outputs[arg], []).append(step.writes[arg])
        self.steps.append(step)

    def _copies(self, value: str) -> list[Placed]:
        if value not in self._placed:
            slot = self._plain_slot(value)
            self.given[value] = Placed(Storage(slot.layout.nbytes, 0, 0), slot)
            self._placed[value] = [self.given[value]]
        return self._placed[value]

    def _plain_slot(self, value: str) -> Slot:
        return slot_of(self.library, padded(self.graph.dims(value), 1), "f32")

    def _plain(self, value: str, reader: str) -> Placed:
        """`value` as row-major f32, in whichever dims it is nearest to that."""
        return self._fetch(value, slot_of(self.library, self._copies(value)[0].slot.layout.dims, "f32"), reader)

    def _as(self, value: str, dims: Dims, reader: str) -> Placed:
        """`value` under `dims`, in the type that it was written in. It moves only if it must."""
        copies = self._copies(value)
        first = copies[0].slot.layout
        for placed in copies:
            if placed.slot.layout.dt == first.dt and (found := placed.reshaped(self.library, dims)):
                return found
        self._fetch(value, slot_of(self.library, first.dims, first.dt), reader)
        return self._as(value, dims, reader)

    def _fetch(self, value: str, slot: Slot, reader: str) -> Placed:
        """`value` in the memory that `slot` describes, after a reorder unless some copy already is."""
        wanted = slot.layout
        for placed in self._copies(value):
            if (found := placed.reshaped(self.library, wanted.dims)) and is_same_memory(found.slot.layout, wanted):
                return Placed(found.storage, slot)
        source = self._as(value, wanted.dims, reader)
        if is_same_memory(source.slot.layout, wanted):
            return Placed(source.storage, slot)
        threads = 0 if self._threads == self.policy.threads else self._threads
        problem = Reorder(
            shape=wanted.dims,
            sdt=source.slot.layout.dt,
            ddt=wanted.dt,
            stag=source.tag,
            dtag=tag_of(wanted),
            ctx_init=threads,
            ctx_exe=threads,
        )
        choice = self._negotiator.offer(problem) if wanted.strides else None
        if not choice or not is_same_memory(choice.primitive.slots["dst"].layout, wanted):
            raise Skip(f"no reorder leads to the layout {problem.dtag} that {reader} wants")
        self._reorders[reader] += 1
        name = f"{reader}:reorder{self._reorders[reader] if self._reorders[reader] > 1 else ''}"
        node = Node(name, "Reorder", problem, {"src": value}, {"dst": value})
        self._append(Step(node, choice.primitive, {"src": source}), {"dst": slot})
        return self.steps[-1].writes["dst"]


def _fits(tag: str, rank: int) -> bool:
    """Whether a plug-in's layout exists for this rank."""
    named = len({letter for letter in tag.lower() if letter in LETTERS})
    return named <= rank if "x" in tag else named == rank

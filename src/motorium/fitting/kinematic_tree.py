"""A robot as an undirected tree of rigid bodies, independent of the URDF's root link."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from motorium.errors import ProfileError
from motorium.robot.pinocchio_compat import get_parent_joint
from motorium.robot.urdf import UrdfDocument
from motorium.utils.array_math import FloatArray, compute_norm, normalize

type EdgePath = tuple[JointEdge, ...]

_MAX_JOINT_COUNT = 300  # Moving joints; far above a real humanoid.
_MAX_ORTHOGONAL_COSINE = 0.05  # Within 3 degrees of a right angle.
_MIN_MASS_KG = 1e-4  # Lighter bodies are treated as massless.


@dataclass(frozen=True, eq=False)
class JointEdge:
    """A joint as a directed edge from `source_body` to `target_body`.

    Attributes:
        origin, axis: In the URDF's root frame at rest. A positive angle rotates `target_body`
            about `axis`.
        lower, upper: The position limits, relative to the rest position.
    """

    name: str
    source_body: int
    target_body: int
    origin: FloatArray
    axis: FloatArray
    lower: float
    upper: float
    is_prismatic: bool

    def compute_lever_arm(self, point: FloatArray) -> float:
        """Return the distance in meters from the axis to `point`, or zero if prismatic."""
        if self.is_prismatic:
            return 0.0
        return float(compute_norm(np.cross(self.axis, point - self.origin)))

    def rotate_point(self, point: FloatArray, angle: float) -> FloatArray:
        """Rotate `point` about the axis by `angle`. A prismatic joint leaves it unchanged."""
        rotation = pin.exp3(self.axis * angle * (not self.is_prismatic))
        return self.origin + rotation @ (point - self.origin)


class KinematicTree:
    """Bodies, identified by index, and joints. Positions are in the URDF's root frame at rest.

    At rest, each joint is at zero clamped to its limits.

    Attributes:
        body_links: The link names of each body. The others are fixed to the first.
        link_placements: The placement of each link.
        body_masses: In kg.
    """

    def __init__(self, urdf: UrdfDocument) -> None:
        self.urdf, model = urdf, urdf.build_model()
        if not 0 < model.nq <= _MAX_JOINT_COUNT:
            raise ProfileError(
                f"{urdf.path} has {model.nq} moving joints; expected 1 to {_MAX_JOINT_COUNT}."
            )
        rest = np.clip(0, model.lowerPositionLimit, model.upperPositionLimit)
        data = model.createData()
        twists = np.reshape(pin.computeJointJacobians(model, data, rest), (6, -1)).T
        pin.updateFramePlacements(model, data)

        self.body_links: list[list[str]] = [[] for _ in model.names]
        self.link_placements: dict[str, pin.SE3] = {}
        for frame, placement in zip(model.frames, data.oMf, strict=True):
            if frame.type == pin.FrameType.BODY:
                self.body_links[get_parent_joint(frame)].append(frame.name)
                self.link_placements[frame.name] = placement.copy()
        self._inertias = [data.oMi[body].act(model.inertias[body]) for body in range(model.njoints)]
        self.body_masses = np.array([inertia.mass for inertia in self._inertias])
        self._mass_centers = np.array([inertia.lever for inertia in self._inertias])

        self._edges: list[list[JointEdge]] = [[] for _ in model.names]
        for i, (name, twist) in enumerate(zip(list(model.names)[1:], twists, strict=True)):
            child, parent = i + 1, model.parents[i + 1]
            origin = data.oMi[child].translation.copy()
            is_prismatic = not twist[3:].any()
            axis = twist[:3] if is_prismatic else twist[3:]
            limits = model.lowerPositionLimit[i] - rest[i], model.upperPositionLimit[i] - rest[i]
            for source, target, signed_axis in ((parent, child, axis), (child, parent, -axis)):
                edge = JointEdge(name, source, target, origin, signed_axis, *limits, is_prismatic)
                self._edges[source].append(edge)
        self._longest_paths: dict[JointEdge, tuple[float, EdgePath]] = {}

    def get_edges(self, body: int) -> list[JointEdge]:
        """Return the outgoing edges of `body`."""
        return self._edges[body]

    def get_next_edges(self, edge: JointEdge) -> list[JointEdge]:
        """Return the outgoing edges of the target of `edge`, except its reverse."""
        return [other for other in self._edges[edge.target_body] if other.name != edge.name]

    def get_subtree_edges(self, edge: JointEdge) -> list[JointEdge]:
        """Return `edge` and its descendants, breadth first."""
        edges = [edge]
        for visited in edges:
            edges += self.get_next_edges(visited)
        return edges

    def get_subtree_bodies(self, edge: JointEdge) -> list[int]:
        """Return the target of `edge` and its descendants, breadth first."""
        return [descendant.target_body for descendant in self.get_subtree_edges(edge)]

    def get_link_origins(self, body: int) -> list[FloatArray]:
        """Return the origin of each link of `body`."""
        return [self.link_placements[link].translation for link in self.body_links[body]]

    def compute_subtree_mass(self, edge: JointEdge) -> float:
        """Return the total mass of the subtree of `edge`, in kg."""
        return float(self.body_masses[self.get_subtree_bodies(edge)].sum())

    def compute_subtree_center(self, edge: JointEdge) -> FloatArray:
        """Return the subtree's center of mass, or its mean joint origin if it is massless."""
        if (center := self.compute_center_of_mass(self.get_subtree_bodies(edge))) is not None:
            return center
        return np.mean([descendant.origin for descendant in self.get_subtree_edges(edge)], axis=0)

    def compute_center_of_mass(self, bodies: Iterable[int]) -> FloatArray | None:
        """Return the center of mass of `bodies`, or None if they are massless."""
        indices = list(bodies)
        masses, centers = self.body_masses[indices], self._mass_centers[indices]
        return masses @ centers / masses.sum() if masses.sum() > _MIN_MASS_KG else None

    def compute_equivalent_radius(self, body: int) -> float:
        """Return the radius of a solid rod with the body's mass and smallest moment, or zero."""
        inertia = self._inertias[body]
        min_moment = max(np.linalg.eigvalsh(inertia.inertia)[0], 0)
        return float(np.sqrt(2 * min_moment / inertia.mass)) if inertia.mass > _MIN_MASS_KG else 0.0

    def compute_longest_path(self, edge: JointEdge) -> tuple[float, EdgePath]:
        """Return the length in meters and the edges of the longest path from `edge` to a leaf.

        The length includes an estimate for the leaf's body. Results are cached.
        """
        if edge not in self._longest_paths:
            for current in reversed(self.get_subtree_edges(edge)):
                branches = []
                for child in self.get_next_edges(current):
                    length, path = self._longest_paths[child]
                    branches.append((compute_distance(child.origin, current.origin) + length, path))
                branches = branches or [(self._estimate_leaf_length(current), ())]
                length, path = max(branches, key=lambda branch: branch[0])
                self._longest_paths[current] = (length, (current, *path))
        return self._longest_paths[edge]

    def _estimate_leaf_length(self, leaf: JointEdge) -> float:
        """Return the distance to the body's center of mass, or half that to its farthest link."""
        if (center := self.compute_center_of_mass([leaf.target_body])) is not None:
            return compute_distance(center, leaf.origin)
        origins = np.array(self.get_link_origins(leaf.target_body))
        return float(compute_norm(origins - leaf.origin).max()) / 2

    def find_path(self, start_body: int, end_body: int) -> EdgePath:
        """Return the edges from `start_body` to `end_body`."""
        paths: list[EdgePath] = [(edge,) for edge in self._edges[start_body]]
        for path in paths:
            if path[-1].target_body == end_body:
                return path
            paths += [(*path, edge) for edge in self.get_next_edges(path[-1])]
        return ()

    def snap_to_body_axis(
        self, direction: FloatArray, bodies: Sequence[int], normal: FloatArray, tolerance_deg: float
    ) -> FloatArray:
        """Project `direction` onto the plane of `normal`, and snap it to an axis of `bodies`.

        Return the normalized projection if no in-plane axis is within `tolerance_deg` of it.
        """
        projection = normalize(direction - normal * (direction @ normal))
        for body in bodies:
            for axis in self.link_placements[self.body_links[body][0]].rotation.T:
                is_aligned = abs(axis @ projection) > np.cos(np.radians(tolerance_deg))
                if is_aligned and abs(axis @ normal) < _MAX_ORTHOGONAL_COSINE:
                    return np.sign(axis @ projection) * axis
        return projection


def compute_distance(first: FloatArray, second: FloatArray) -> float:
    """Return the Euclidean distance between two points."""
    return float(compute_norm(first - second))

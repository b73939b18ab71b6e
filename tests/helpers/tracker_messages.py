"""A synthetic person in each tracker's own messages, built without the product's layouts."""

import sqlite3
from dataclasses import fields
from functools import cache

import numpy as np
import yaml
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from motorium.body import Joint
from motorium.formats.rosbag.typestore import SKELETON_MSG_DEFINITION
from motorium.serialization.timestamps import to_time_fields

LIMB_JOINTS = [
    Joint[f"{side}_{part}"]
    for part in ("SHOULDER", "ELBOW", "WRIST", "HIP", "KNEE", "ANKLE")
    for side in ("LEFT", "RIGHT")
]
OPTICAL_ROTATION = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])  # From x away, y left, z up.
_KINECT_ROTATION = np.eye(3)[[1, 2, 0]]
_SMPL_ROTATION = np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]])
_OPENPOSE_INDICES = [5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10]
_KINECT_INDICES = [4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18]
_AZURE_INDICES = [5, 12, 6, 13, 7, 14, 18, 22, 19, 23, 20, 24]
# Joint count, indices of LIMB_JOINTS, indices of the head or ears, and transform to the tracker.
REFERENCE_LAYOUTS = {
    "vnect_21": (21, _OPENPOSE_INDICES, [16], 1000 * OPTICAL_ROTATION),
    "mediapipe_33": (33, [*range(11, 17), *range(23, 29)], [7, 8], OPTICAL_ROTATION),
    "coco_17": (17, [*range(5, 17)], [3, 4], np.eye(3)),
    "h36m_17": (17, [11, 14, 12, 15, 13, 16, 4, 1, 5, 2, 6, 3], [10], np.eye(3)),
    "kinect_v1_20": (20, _KINECT_INDICES, [3], _KINECT_ROTATION),
    "kinect_v2_25": (25, _KINECT_INDICES, [3], _KINECT_ROTATION),
    "azure_32": (32, _AZURE_INDICES, [26], OPTICAL_ROTATION),
    "zed_18": (18, _OPENPOSE_INDICES, [16, 17], np.eye(3)),
    "zed_34": (34, _AZURE_INDICES, [26], np.eye(3)),
    "zed_38": (38, [*range(12, 24)], [8, 9], np.eye(3)),
    "smpl_24": (24, [*range(16, 22), 1, 2, 4, 5, 7, 8], [15], _SMPL_ROTATION),
}
_ZED_DEFINITIONS = {
    "Keypoint2Di": "uint32[2] kp",
    "Keypoint2Df": "float32[2] kp",
    "Keypoint3D": "float32[3] kp",
    "BoundingBox2Di": "Keypoint2Di[4] corners",
    "BoundingBox2Df": "Keypoint2Df[4] corners",
    "BoundingBox3D": "Keypoint3D[8] corners",
    "Skeleton2D": "Keypoint2Df[70] keypoints",
    "Skeleton3D": "Keypoint3D[70] keypoints",
    "ObjectsStamped": "std_msgs/Header header;Object[] objects",
    "Object": "string label;int16 label_id;string sublabel;float32 confidence;float32[3] position;"
    "float32[6] position_covariance;float32[3] velocity;bool tracking_available;"
    "int8 tracking_state;int8 action_state;BoundingBox2Di bounding_box_2d;"
    "BoundingBox3D bounding_box_3d;float32[3] dimensions_3d;bool skeleton_available;"
    "int8 body_format;BoundingBox2Df head_bounding_box_2d;BoundingBox3D head_bounding_box_3d;"
    "float32[3] head_position;Skeleton2D skeleton_2d;Skeleton3D skeleton_3d",
}


def to_tracker_layout(points, layout):
    """Convert one frame to a layout's order, axes and unit. Its other joints are NaN."""
    count, limbs, head, matrix = REFERENCE_LAYOUTS[layout]
    positions = np.full((count, 3), np.nan)
    positions[limbs], positions[head] = points[LIMB_JOINTS], points[Joint.HEAD]
    return positions @ matrix.T


class TrackerMessageFactory:
    """Builds the messages of `rosbags`. ZED's differ by release in `package` and a last field."""

    def __init__(self, package="zed_msgs", zed_field=""):
        self.package, self.typestore = package, get_typestore(Stores.ROS2_HUMBLE)
        zed = _ZED_DEFINITIONS | {"Object": f"{_ZED_DEFINITIONS['Object']};{zed_field}"}
        texts = {f"{package}/msg/{name}": text.replace(";", "\n") for name, text in zed.items()}
        for name, text in (
            texts | {"motorium_interfaces/msg/Skeleton": SKELETON_MSG_DEFINITION}
        ).items():
            self.typestore.register(get_types_from_msg(text, name))

    def build_message(self, message_type, **values):
        """Return a message with `values`, and defaults in its other fields."""
        default = self._build_default(message_type.replace("/", "/msg/"))
        return type(default)(
            **{field.name: getattr(default, field.name) for field in fields(default)} | values
        )

    def build_header(self, stamp, frame=""):
        time = self.build_message("builtin_interfaces/Time", **to_time_fields(stamp))
        return self.build_message("std_msgs/Header", stamp=time, frame_id=frame)

    def build_vector(self, values, type_name="Point"):
        return self.build_message(
            f"geometry_msgs/{type_name}", **dict(zip("xyzw", values, strict=False))
        )

    def build_pose(self, position):
        return self.build_message("geometry_msgs/Pose", position=self.build_vector(position))

    def build_skeleton(self, stamp, points, person_id="", frame=""):
        return self.build_message(
            "motorium_interfaces/Skeleton",
            header=self.build_header(stamp, frame),
            person_id=person_id,
            joint_names=[joint.name.lower() for joint in Joint][: len(points)],
            positions=[*map(self.build_vector, points)],
        )

    def build_pose_array(self, stamp, positions, frame=""):
        header, poses = self.build_header(stamp, frame), [*map(self.build_pose, positions)]
        return self.build_message("geometry_msgs/PoseArray", header=header, poses=poses)

    def build_azure_markers(self, stamp, people):
        header = self.build_header(stamp, "depth_camera_link")
        markers = [
            self.build_message(
                "visualization_msgs/Marker", header=header, id=100 * person_id + i, pose=pose
            )
            for person_id, points in people.items()
            for i, pose in enumerate(map(self.build_pose, to_tracker_layout(points, "azure_32")))
        ]
        return self.build_message("visualization_msgs/MarkerArray", markers=markers)

    def build_zed_objects(self, stamp, people, body_format=2, tracking_state=1):
        objects = []
        for person_id, points in people.items():
            positions = to_tracker_layout(points, ("zed_18", "zed_34", "zed_38")[body_format])
            padded = np.vstack([positions, np.zeros((70 - len(positions), 3))]).astype(np.float32)
            keypoints = [self.build_message(f"{self.package}/Keypoint3D", kp=kp) for kp in padded]
            attributes = {
                "label": "Person",
                "label_id": person_id,
                "tracking_state": tracking_state,
            }
            attributes |= {"skeleton_available": True, "body_format": body_format}
            skeleton = self.build_message(f"{self.package}/Skeleton3D", keypoints=keypoints)
            objects.append(
                self.build_message(f"{self.package}/Object", skeleton_3d=skeleton, **attributes)
            )
        header = self.build_header(stamp, "zed_left_camera_frame")
        return self.build_message(f"{self.package}/ObjectsStamped", header=header, objects=objects)

    def build_tf_message(self, stamp, *edges):
        """Build a TFMessage. Each edge is a parent, a child, a translation and a rotation."""
        transforms = [
            self.build_message(
                "geometry_msgs/TransformStamped",
                header=self.build_header(stamp, parent),
                child_frame_id=child,
                transform=self.build_message(
                    "geometry_msgs/Transform",
                    translation=self.build_vector(translation, "Vector3"),
                    rotation=self.build_vector(
                        Rotation.from_matrix(matrix).as_quat(), "Quaternion"
                    ),
                ),
            )
            for parent, child, translation, matrix in edges
        ]
        return self.build_message("tf2_msgs/TFMessage", transforms=transforms)

    def build_ros4hri_transforms(self, stamp, points, person_id="ab_c"):
        """Return two TFMessages: the body frame in the camera frame, and the joint tree."""
        body_rotation = Rotation.from_euler("z", 2.0).as_matrix()
        positions = {"body": points[Joint.PELVIS], "head": points[Joint.HEAD]}
        positions |= {
            j.name[0].lower() + j.name[j.name.index("_") :].lower(): points[j] for j in LIMB_JOINTS
        }
        parent_names = {"elbow": "shoulder", "wrist": "elbow", "knee": "hip", "ankle": "knee"}
        parents = {
            n: n[:2] + parent_names[n[2:]] if n[2:] in parent_names else "body"
            for n in [*positions][1:]
        }
        root = (
            "color_optical_frame",
            f"body_{person_id}",
            OPTICAL_ROTATION @ positions["body"],
            OPTICAL_ROTATION @ body_rotation,
        )
        joints = [
            (
                f"{parent}_{person_id}",
                f"{name}_{person_id}",
                (positions[name] - positions[parent]) @ body_rotation,
                np.eye(3),
            )
            for name, parent in parents.items()
        ]
        return [self.build_tf_message(stamp, root), self.build_tf_message(stamp, *joints)]

    def build_stream(self, tracker_name, motion):
        """Return (topic, time, message) entries for a key of LAYOUT_BY_TRACKER."""
        build_messages = {
            "skeleton": lambda t, x: [self.build_skeleton(t, x)],
            "poses": lambda t, x: [self.build_pose_array(t, to_tracker_layout(x, "vnect_21"))],
            "azure": lambda t, x: [self.build_azure_markers(t, {3: x})],
            "zed": lambda t, x: [self.build_zed_objects(t, {3: x})],
            "ros4hri": self.build_ros4hri_transforms,
        }[tracker_name]
        topic = "/tf" if tracker_name == "ros4hri" else "/tracker"
        frames = zip(motion.times.tolist(), motion.points, strict=True)
        return [
            (topic, t, message) for t, points in frames for message in build_messages(t, points)
        ]

    def serialize_message(self, message):
        return bytes(self.typestore.serialize_cdr(message, message.__msgtype__))

    def write_bag(self, path, entries, humble=False):
        """Write a bag. Humble's is sqlite3, with version 5 metadata and no type definitions."""
        storage, connections = StoragePlugin.SQLITE3 if humble else StoragePlugin.MCAP, {}
        with Writer(path, version=8, storage_plugin=storage) as writer:
            for index, (topic, time, message) in enumerate(entries):
                if topic not in connections:
                    type_name = message.__msgtype__
                    connections[topic] = writer.add_connection(
                        topic, type_name, typestore=self.typestore
                    )
                writer.write(
                    connections[topic], round(time * 1e9) + index, self.serialize_message(message)
                )
        if humble:
            _downgrade_to_humble(path)
        return path

    @cache  # noqa: B019 - the few instances live as long as the test run.
    def _build_default(self, type_name):
        def build_value(node, detail):
            if node == Nodetype.NAME:
                return self._build_default(detail)
            if node == Nodetype.BASE:
                return {"string": "", "bool": False}.get(detail[0], 0)
            (item, item_detail), count = detail[0], detail[1] * (node == Nodetype.ARRAY)
            if item == Nodetype.BASE and item_detail[0] != "string":
                return np.zeros(count, item_detail[0])
            return [build_value(item, item_detail)] * count

        return self.typestore.types[type_name](
            *(build_value(*x) for _, x in self.typestore.fielddefs[type_name][1])
        )


def _downgrade_to_humble(bag):
    with sqlite3.connect(next(bag.glob("*.db3"))) as database:
        database.execute("DROP TABLE message_definitions")
        database.execute("ALTER TABLE topics DROP COLUMN type_description_hash")
        database.execute("UPDATE schema SET schema_version = 3, ros_distro = 'humble'")
    database.close()
    document = yaml.safe_load((bag / "metadata.yaml").read_text())
    information = document["rosbag2_bagfile_information"]
    information["version"] = 5
    for topic in information["topics_with_message_count"]:
        del topic["topic_metadata"]["type_description_hash"]
    (bag / "metadata.yaml").write_text(yaml.safe_dump(document))


LAYOUT_BY_TRACKER = {
    "skeleton": "",
    "poses": "vnect_21",
    "azure": "",
    "zed": "",
    "ros4hri": "",
}
MESSAGE_FACTORY = TrackerMessageFactory()

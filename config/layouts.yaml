# Joint order, joint names, axes and unit of each tracker. A custom layout file has the keys of
# one entry:
#
#   joints  The tracker's joint names in index order, for input that only numbers its joints.
#   names   Maps tracker names to Motorium's joints. Other unrecognized names are ignored.
#   axes    The directions of x, y and z, as seen from the sensor. Default: away left up.
#   unit    m, cm or mm. Default: m.

vnect_21:
  axes: right down away
  unit: mm
  joints: [head_top, neck, right_shoulder, right_elbow, right_wrist, left_shoulder, left_elbow,
    left_wrist, right_hip, right_knee, right_ankle, left_hip, left_knee, left_ankle, pelvis, spine,
    head, right_hand, left_hand, right_toe, left_toe]
  names: {left_toe: left_foot, right_toe: right_foot}

mediapipe_33:  # The world landmarks, which are hip-centred.
  axes: right down away
  joints: [nose, left_eye_inner, left_eye, left_eye_outer, right_eye_inner, right_eye,
    right_eye_outer, left_ear, right_ear, mouth_left, mouth_right, left_shoulder, right_shoulder,
    left_elbow, right_elbow, left_wrist, right_wrist, left_pinky, right_pinky, left_index,
    right_index, left_thumb, right_thumb, left_hip, right_hip, left_knee, right_knee, left_ankle,
    right_ankle, left_heel, right_heel, left_foot_index, right_foot_index]
  names: {left_index: left_hand, right_index: right_hand, left_foot_index: left_foot,
    right_foot_index: right_foot}

coco_17:  # The axes and the unit depend on the publisher.
  joints: [nose, left_eye, right_eye, left_ear, right_ear, left_shoulder, right_shoulder,
    left_elbow, right_elbow, left_wrist, right_wrist, left_hip, right_hip, left_knee, right_knee,
    left_ankle, right_ankle]

h36m_17:  # The axes and the unit depend on the publisher.
  joints: [pelvis, right_hip, right_knee, right_ankle, left_hip, left_knee, left_ankle, spine,
    thorax, neck, head, left_shoulder, left_elbow, left_wrist, right_shoulder, right_elbow,
    right_wrist]

kinect_v1_20:
  axes: left up away
  joints: [hip_center, spine, shoulder_center, head, left_shoulder, left_elbow, left_wrist,
    left_hand, right_shoulder, right_elbow, right_wrist, right_hand, left_hip, left_knee,
    left_ankle, left_foot, right_hip, right_knee, right_ankle, right_foot]
  names: {hip_center: pelvis, shoulder_center: neck}

kinect_v2_25:  # Also NTU RGB+D.
  axes: left up away
  joints: [spine_base, spine_mid, neck, head, left_shoulder, left_elbow, left_wrist, left_hand,
    right_shoulder, right_elbow, right_wrist, right_hand, left_hip, left_knee, left_ankle,
    left_foot, right_hip, right_knee, right_ankle, right_foot, spine_shoulder, left_handtip,
    left_thumb, right_handtip, right_thumb]
  names: {spine_base: pelvis, spine_mid: spine}

azure_32:  # In metres, as the ROS driver publishes. The SDK itself uses millimetres.
  axes: right down away
  joints: [pelvis, spine_navel, spine_chest, neck, left_clavicle, left_shoulder, left_elbow,
    left_wrist, left_hand, left_handtip, left_thumb, right_clavicle, right_shoulder, right_elbow,
    right_wrist, right_hand, right_handtip, right_thumb, left_hip, left_knee, left_ankle, left_foot,
    right_hip, right_knee, right_ankle, right_foot, head, nose, left_eye, left_ear, right_eye,
    right_ear]
  names: {spine_navel: spine}

zed_18:
  joints: [nose, neck, right_shoulder, right_elbow, right_wrist, left_shoulder, left_elbow,
    left_wrist, right_hip, right_knee, right_ankle, left_hip, left_knee, left_ankle, right_eye,
    left_eye, right_ear, left_ear]

zed_34:
  joints: [pelvis, spine_navel, spine_chest, neck, left_clavicle, left_shoulder, left_elbow,
    left_wrist, left_hand, left_handtip, left_thumb, right_clavicle, right_shoulder, right_elbow,
    right_wrist, right_hand, right_handtip, right_thumb, left_hip, left_knee, left_ankle, left_foot,
    right_hip, right_knee, right_ankle, right_foot, head, nose, left_eye, left_ear, right_eye,
    right_ear, left_heel, right_heel]
  names: {spine_navel: spine}

zed_38:
  joints: [pelvis, spine_1, spine_2, spine_3, neck, nose, left_eye, right_eye, left_ear, right_ear,
    left_clavicle, right_clavicle, left_shoulder, right_shoulder, left_elbow, right_elbow,
    left_wrist, right_wrist, left_hip, right_hip, left_knee, right_knee, left_ankle, right_ankle,
    left_big_toe, right_big_toe, left_small_toe, right_small_toe, left_heel, right_heel,
    left_thumb_tip, right_thumb_tip, left_index_knuckle, right_index_knuckle, left_middle_tip,
    right_middle_tip, left_pinky_knuckle, right_pinky_knuckle]
  names: {spine_2: spine, left_big_toe: left_foot, right_big_toe: right_foot,
    left_index_knuckle: left_hand, right_index_knuckle: right_hand,
    left_pinky_knuckle: left_pinky, right_pinky_knuckle: right_pinky, left_thumb_tip: left_thumb,
    right_thumb_tip: right_thumb, left_middle_tip: left_handtip, right_middle_tip: right_handtip}

smpl_24:
  axes: right up toward
  joints: [pelvis, left_hip, right_hip, spine1, left_knee, right_knee, spine2, left_ankle,
    right_ankle, spine3, left_foot, right_foot, neck, left_collar, right_collar, head,
    left_shoulder, right_shoulder, left_elbow, right_elbow, left_wrist, right_wrist, left_hand,
    right_hand]
  names: {spine2: spine}

ros4hri:  # TF frames, each with the suffix _<id>.
  joints: [body, torso, head, l_shoulder, l_elbow, l_wrist, r_shoulder, r_elbow, r_wrist, l_hip,
    l_knee, l_ankle, r_hip, r_knee, r_ankle]
  names: {body: pelvis, torso: neck}

# BVH bone names for the joints that Motorium needs. A bone's name denotes the joint at its origin.
#
# Matching ignores case, separators, digits and any prefix such as "mixamorig:" or "Bip01". A side
# marker precedes or follows the name. A joint's names are listed by priority, so LeftShoulder is
# the shoulder only if no upper arm follows it, and the clavicle otherwise.

sides:
  left: [left, l, lft, lf, 左]
  right: [right, r, rgt, rt, 右]

# Optional. A name without a suffix has priority: CMU has both LHipJoint and LeftHip.
suffixes: [joint, jnt, bone, bind, def, skin]

joints:
  head: [head, skull, 頭]
  shoulder: [upperarm, uparm, uarm, armupper, armup, humerus, bicep, shldr, shldrbend, arm, 腕, shoulder]
  elbow: [elbow, forearm, forearmbend, farm, lowerarm, lowarm, loarm, armlower, armlow, radius, ひじ]
  wrist: [wrist, hand, 手首]
  # Optional: the bone that turns the palm, if that is not the wrist's, and those of one finger.
  hand: [fingerbase, hand]
  handtip: [handmiddle, middle, middlefinger, mid, middleproximal, middleintermediate, middledistal, 中指]
  hip: [upleg, upperleg, legupper, legup, thigh, thighbend, femur, leg, 足, hip]
  knee: [knee, shin, calf, lowerleg, lowleg, loleg, leglower, leglow, foreleg, tibia, ひざ, leg]
  ankle: [ankle, foot, 足首]

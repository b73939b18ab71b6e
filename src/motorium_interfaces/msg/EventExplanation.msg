# A recent gesture event, with its motion and the reason for the match.

ActionEvent event
float64[] times     # Seconds on the tracker's clock.
float64[] points    # x, y, z for each time and motorium.body.Joint. NaN if hidden.
uint32 take         # The 1-based number of the action's take that matched best. Zero if unknown.
string[] limbs      # The limbs that decided the match, such as right_arm. The most decisive is first.

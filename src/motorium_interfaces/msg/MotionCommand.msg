# Sequencing's request for a motion.

Ticket ticket
MotionRequest request
ManipulationTarget[] targets  # One element if the motion involves an object.

"""Periods of the messages between the stages, and the timeouts that are derived from them."""

# Sequencing publishes a heartbeat at this period. Generation brakes after five missed ones.
HEARTBEAT_PERIOD_S = 0.2
HEARTBEAT_TIMEOUT_S = 5 * HEARTBEAT_PERIOD_S

# Generation republishes an unchanged gate state at this period.
GATE_STATE_PERIOD_S = 1.0
GATE_STATE_TIMEOUT_S = 3 * GATE_STATE_PERIOD_S

# Generation reports the status of each accepted command, and the world state, at this period.
STATUS_PERIOD_S = 0.1
STATUS_TIMEOUT_S = 30 * STATUS_PERIOD_S
WORLD_STATE_TIMEOUT_S = 20 * STATUS_PERIOD_S

# Sequencing resends a command that has no status yet: a node that just started may miss it.
COMMAND_RETRANSMIT_PERIOD_S = 15 * STATUS_PERIOD_S
# Without any answer. Translation answers each retransmission for as long as it is working.
COMMAND_TIMEOUT_S = 100 * STATUS_PERIOD_S

# Recognition ticks at this period, and ends a stream that has no new frame for four ticks.
RECOGNITION_TICK_PERIOD_S = 0.25
STREAM_TIMEOUT_S = 4 * RECOGNITION_TICK_PERIOD_S
# The player sends a chunk at least this often, so that a slow replay does not time out.
REPLAY_KEEP_ALIVE_PERIOD_S = STREAM_TIMEOUT_S / 4
# A replay skips a longer gap between frames, which is a jump of the recording's clock.
MAX_REPLAY_GAP_S = 60.0
# Sequencing ignores older events. The last event of a stream that times out must be younger.
MAX_EVENT_LAG_S = 2 * STREAM_TIMEOUT_S

# Ingestion polls for publishers at this period, and reports an input missing for four polls.
INGESTION_TICK_PERIOD_S = 0.5
FRAME_TIMEOUT_S = 4 * INGESTION_TICK_PERIOD_S
# Ingestion ignores the live tracker for this long after each chunk of a replay.
REPLAY_PRIORITY_TIMEOUT_S = 4 * REPLAY_KEEP_ALIVE_PERIOD_S

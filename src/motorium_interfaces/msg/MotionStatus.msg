# The progress or result of a command. Each command gets exactly one status with done set.

Ticket ticket
string action
float64 progress  # 0 to 1
bool done
uint8 error_code  # As in the result of the Perform action.
string message    # Before done, the name of the current step.
bool interim      # Between the stages only: the command must be sent again.
string[] steps    # Before done, the steps of a routine or task.
uint32 step       # The index of the current step.
bool translating  # Between the stages only: the command has not reached generation yet.
TempoReport tempo # With done.

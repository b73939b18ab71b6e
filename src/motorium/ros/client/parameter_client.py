"""Access to the stages' parameters by name, whichever nodes declare them."""

from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python

from motorium.errors import InvalidArgumentError, MotoriumError
from motorium.parameters.node_specs import ParameterSpec, ParameterValue, load_node_specs
from motorium.ros.client.background_node import BackgroundNode


def get_stage_parameter(node: BackgroundNode, name: str) -> ParameterValue:
    """Return the value of parameter `name` in the first stage that declares it."""
    stage_name = next(iter(_find_declarations(name)))
    [value] = node.call_service(GetParameters, f"{stage_name}/get_parameters", names=[name]).values
    return parameter_value_to_python(value)


def set_stage_parameter(node: BackgroundNode, name: str, value: ParameterValue) -> None:
    """Set parameter `name` in every stage that declares it. Raise `MotoriumError` on rejection."""
    for stage_name, spec in _find_declarations(name).items():
        parameter = Parameter(name, value=spec.validate_value(name, value)).to_parameter_msg()
        service = f"{stage_name}/set_parameters_atomically"
        result = node.call_service(SetParametersAtomically, service, parameters=[parameter]).result
        if not result.successful:
            raise MotoriumError(f"Cannot set {name} to {value!r}: {result.reason.rstrip('.')}.")


def _find_declarations(name: str) -> dict[str, ParameterSpec]:
    """Return the declaration of parameter `name` in each stage that has it."""
    stages = {node: spec.parameters for node, spec in load_node_specs().items() if spec.is_stage}
    declarations = {node: specs[name] for node, specs in stages.items() if name in specs}
    if not declarations:
        valid_names = sorted({key for specs in stages.values() for key in specs})
        raise InvalidArgumentError("The parameter name", name, f"one of {', '.join(valid_names)}")
    return declarations

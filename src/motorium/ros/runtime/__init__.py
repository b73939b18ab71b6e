"""Node base class, executor loop, worker processes and rclpy workarounds."""

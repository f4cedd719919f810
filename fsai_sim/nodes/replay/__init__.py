"""Recording a bag, and playing one."""

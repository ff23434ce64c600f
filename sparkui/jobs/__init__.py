"""Long work: the tasks, the queue that they wait in, and the process that does them."""

double pressure(double density) { return density * density; }

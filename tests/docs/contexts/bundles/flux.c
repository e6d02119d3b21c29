double pressure(double density);

double flux(double density) { return 0.1 * pressure(density); }

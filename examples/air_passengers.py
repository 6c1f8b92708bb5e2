"""Two classes made from one real series.

Each instance asks for the smoothing parameters with the least forecast error.
"""

import pyspot as ps

passengers = ps.stats.dataset("AirPassengers")["value"].to_numpy()
classes = {
    "drawn from a fitted model": ps.grid(ps.FittedSeries(passengers, period=12, multiplicative=True), noise=[1, 3]),
    "the data with noise added": ps.PerturbedSeries(passengers, period=12, multiplicative=True, noise=0.1),
}
for name, problems in classes.items():
    algorithms = [ps.ES(initial_step_size=0.2), ps.RandomSearch]
    results = ps.run(ps.Design(problems, algorithms, instances=15, replicates=2, budget=150, seed=1))
    print(f"{name}:\n{ps.analyze(results.log()).verdict}\n")

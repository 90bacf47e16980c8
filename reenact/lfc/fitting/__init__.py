"""Fitting the appearance prior to footage, in closed form. `prior.fit_prior` is the way in."""

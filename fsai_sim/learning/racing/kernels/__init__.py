"""The compiled part of the racing environments: a step of many cars, and the arrays it takes."""

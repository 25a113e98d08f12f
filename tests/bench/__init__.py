"""What usetop costs beside its peers. The modules in scenarios/ say what is measured."""

"""What turns a scene or a drawing into SVG, matplotlib or vis-network."""

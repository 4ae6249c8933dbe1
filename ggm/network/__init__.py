"""What can be read off any network: node measures, communities and control paths."""

"""The leak detector: finding secrets in what was sent or stored, however they were encoded."""

"""The studio: a local web page over the library. `app.create_app` puts it together."""

"""From images and points: artist models, averages, signatures and style transfer."""

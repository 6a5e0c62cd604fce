FROM python:3.12-slim

WORKDIR /app
COPY . .
RUN pip install --no-cache-dir --constraint requirements.txt . \
    && useradd --create-home seamdesk \
    && install -d -o seamdesk /home/seamdesk/.cache

USER seamdesk
WORKDIR /home/seamdesk
ENTRYPOINT ["seamdesk"]
